/** What `--help` prints. */

export const HELP = `
pilot.ts: agree what a pilot must achieve, have that signed, and score the pilot against it.

Usage: deno run -RWE pilot.ts COMMAND ...

  init FOLDER                 Start a blank pilot.json and results.json
  schema [terms|results]      Print the JSON Schema of the terms or the results
  check TERMS                 Check the terms for errors
  try TERMS EXPORT...         Work out each figure from past exports, to find its baseline
  sheet TERMS OUT             Write the one-page terms for the client owner
  parse OUT --email FILE      Check the owner's mail, and record nothing
  approve TERMS OUT           Record the owner's sign-off (only a person at a terminal can)
  score TERMS RESULTS OUT     Give the verdict and write the report
  withdraw OUT                Take back case-study consent (only a person at a terminal can)
  history OUT                 Show and check everything that was recorded

TERMS is the file that says what the pilot must achieve (pilot.json). RESULTS holds its figures, or
lists its exports (results.json). OUT is the folder for its pages and records.

  --json                      Print one JSON object and nothing else
  --today YYYY-MM-DD          Treat that day as today; decisions still get the real date
  --email FILE                parse, approve, withdraw: the owner's mail, as .eml or pasted text
  --draft                     sheet: write pilot-draft.html to look at, and record nothing
  --as-signed                 score: use the signed terms while a change awaits its signature
  --receipt FINGERPRINT       history: check that a receipt's fingerprint is still recorded
  --help, --version

Exit: 0 fine, or passing; 1 errors, or not passing; 2 wrong usage or an unreadable file;
      3 only a person may do this; 4 the terms are unsigned or changed, or a record is altered;
      5 the person did not confirm.

Example:
  deno run -RWE pilot.ts init my-pilot
`;
