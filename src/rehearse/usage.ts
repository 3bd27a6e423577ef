/** What `--help` prints. */

export const HELP = `
rehearse.ts: prove that a successor can pick a project up.

Usage: deno run -RWE --allow-run rehearse.ts COMMAND ...

  init FOLDER        Draft FOLDER/rehearsal.json, and have git ignore the receipts
  schema             Print the JSON Schema of rehearsal.json
  check [FILE]       Check the plan and list what would run; runs no step
  run [FILE]         Run the steps and write a receipt that is safe to share
    --only ID          Run just this step; may be given again
    --fresh            Run in a temporary clone of HEAD
    --no-receipt       Write nothing
  manifest FOLDER    Print the folder's checksums, as sha256sum does
    --out FILE         Write them to FILE instead, as UTF-8
  task [FILE]        Print what the successor must show, as a task for handback.ts
    --out FILE         Write it to FILE instead, as UTF-8
  accept [FILE]      Record the successor's acceptance; only a person at a terminal can
  status [FILE]      Say whether the steps have passed on every system that they name,
                     and whether the successor has accepted

  FILE                   A plan or its folder; the default is rehearsal.json
  --receipt PATH         For run, accept and status: use this receipt, which must be in reports/
  --with-receipt FILE    For accept and status: a receipt from another machine; may be given again
  --json                 Print one JSON object and nothing else
  --help, --version

Exit: 0 fine; 1 errors, or a failed rehearsal; 2 wrong usage or an unreadable file;
      3 only a person may do this; 4 a receipt is missing, failed, out of date or altered;
      5 the person did not confirm.

Example:
  deno run -RWE --allow-run rehearse.ts init my-project
`;
