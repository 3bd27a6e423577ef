/** What `--help` prints. */

export const HELP = `
handover.ts: could the client carry on if the provider vanished?

Usage: deno run -RWE handover.ts COMMAND ...

  init FOLDER                     Start a blank register and runbook
  schema                          Print the register's JSON Schema
  check REGISTER                  Check the register for errors
  scan REGISTER                   List the gaps
  impact REGISTER                 List what would stop, and when, if the provider vanished today
  sheet REGISTER OUT              Write the questions for the client owner
  parse OUT REPLY                 Check a reply, and record nothing
  reply REGISTER OUT REPLY        Record the owner's answers (only a person at a terminal can)
  plan REGISTER OUT               Write the approved work, in a safe order
  done REGISTER OUT 1-7,12        Record that approved work is finished, and update the register
  checks REGISTER OUT             Write the page that asks the owner to try each system unaided
  binder REGISTER OUT             Write the one page that the client keeps
  history OUT                     Show and check everything that was recorded
  status REGISTER...              Print one line for each client

REGISTER is the list of a client's systems (handover.json), or the folder that holds it. OUT is the
folder for that client's pages and records. status expects it beside the register, and called "out".

  --json                          Print one JSON object and nothing else
  --today YYYY-MM-DD              Treat that day as today; decisions still get the real date
  --out OUT                       scan: take the owner's decisions into account
  --confirmed                     scan --out: also exit 1 while the owner has a system to confirm,
                                  or a parting has steps left
  --exit DATE                     sheet: the day on which your work for the client ends;
                                  later sheets keep it until you give --exit none
  --reply-file FILE               parse, reply: read REPLY from a file
  --email FILE                    parse, reply: read the owner's mail, as .eml or pasted text
  --read-as REPLY                 with --email: state the answers that the mail gives in prose
  --steps                         plan: list the steps that are left, with the names to give to done
  --with WORDS                    done: what the step asks for, such as how to export, or a name
  --with 3=WORDS                  done: the same, for item 3; may be given again
  --from RESULT                   done: record the steps finished in a handback.ts checklist
  --undo                          done: take the named steps back
  --dry-run                       done: print what would happen, and write nothing
  --receipt FINGERPRINT           history: check that a receipt's fingerprint is still recorded
  --html FILE                     status: also write a page
  --ics FILE                      status: also write a calendar
  --help, --version

Exit: 0 fine; 1 errors, or gaps in a scan; 2 wrong usage or an unreadable file;
      3 only a person may do this; 4 a sheet or record is missing, out of date or altered;
      5 the person did not confirm.

Example:
  deno run -RWE handover.ts init my-client
`;
