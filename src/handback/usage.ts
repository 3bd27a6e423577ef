/** What `--help` prints, and the exit codes. */

export const HELP = `
handback.ts: pass steps to a person in the browser, then resume from what they did.

Usage: deno run -RWE --allow-net=127.0.0.1 --allow-run handback.ts COMMAND ...

Write a task
  init FOLDER                    Start FOLDER/task.json
  check TASK                     List every problem in a task; validate does the same
  schema                         Print the JSON Schema for tasks
  doctor [TASK]                  Show the folders and programs in use, or check a task

Hand it over
  run TASK                       Start, then wait
  start TASK                     Open the page and print {sessionId, url, token}
  wait ID                        Print the person's next question, or the result
  answer ID QUESTION WORDS...    Answer a question; then wait again
  update-step ID STEP --json OBJ Replace some of a step's fields
  tee ID STEP INPUT              Put a piped command's output into a step's input, and print it

Look after sessions
  list                           List each session's id, status, title and address
  status ID                      Print a session
  open ID                        Open its page again
  cancel ID [--reason TEXT]      End it
  prune [--days N] [--dry-run]   Remove those that finished over N days ago (30)

A session is one use of a task, and ID is the sessionId that start prints.
TASK is a path, or the name of a plan in $HANDBACK_PLANS or the repository's .handback folder.

  --var NAME=VALUE    Fill {{NAME}} in the task (run, start, check)
  --port N            Serve on this port of 127.0.0.1 (run, start)
  --timeout SECONDS   Stop waiting, print {"type": "timeout"}, keep the session (run, wait)
  --out FILE          Save the result in FILE instead of printing it (run, wait)
  --register REGISTER With --out, for a handover's checklist: print the command that records it
  --today YYYY-MM-DD  With --register: put that day into the printed command
  --file PATH         Write stdin to PATH and save the path instead (tee)
  --done              Also complete the step (tee)
  --json              Print one JSON object (init, check, doctor, list, prune)
  --help, --version

Exit: 0 fine, whatever the person decided; 1 any error; 124 --timeout ran out.

Example:
  deno run -A handback.ts init first-task
  deno run -A handback.ts run first-task/task.json
`;

export const EXIT_ERROR = 1;

export const EXIT_TIMEOUT = 124;
