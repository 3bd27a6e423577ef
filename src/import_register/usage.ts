/** What `--help` prints. */

export const HELP = `
import_register.ts: make a handover register from files that you already have, or add to one.

Usage: deno run -RW import_register.ts REGISTER ...

  REGISTER FILE...                      Import the files
  REGISTER FILE... --review FOUND.csv   List what the files show, for you to decide
  REGISTER FOUND.csv                    Import what you decided
  REGISTER --provider-email ADDRESS     With no FILE, start a register or change its settings
  REGISTER --to-csv FILE                Write the register as a spreadsheet

Each FILE is a list of systems or a password manager's export (CSV or .xlsx), an n8n export, a Make
blueprint, a Zapier export, or a folder with scheduled jobs. With --review it may also be a card or
bank statement. No secret is copied from any of them.

--review changes no register. It writes a row for each system that the files show and the register
lacks or contradicts. Under Decision write add, ignore or same as NAME, or for a contradiction update
or keep. Fill in Account owner and Admins, and import that file. The register remembers, so the next
review has only what is new.

Systems match by name. New ones are added and blanks are filled. Where a file differs from the
register, the register keeps its value and the difference is printed. The old file is kept as
REGISTER.bak.

Settings
  --client NAME         The client's business   (a new register needs all three names)
  --provider NAME       The provider's business
  --owner NAME          The person at the client whose answers count
  --owner-email ADDRESS      The owner's address, so that a reply by mail can be recorded
  --provider-email ADDRESS   Where the owner's reply is sent
  --max-export-age-days N    How long a test of an export counts (90)
  --max-drill-age-days N     How long a test of an off switch counts (without it, none is asked for)
  --review-after-days N      How long an acceptance or a confirmation lasts (365)

Options
  --review FILE         Write the rows to decide, and change nothing else
  --paid-by PARTY       Whose card or account the statements are: provider or client
  --spending negative|positive   Whether a statement shows purchases as negative or positive
  --currency CODE       The currency of a statement that names none
  --folder NAME         Read only this folder of a password manager; may be given again
  --encoding NAME       The encoding of the CSV files, such as windows-1252
  --date-order dmy|mdy  How to read 03/04/2026, when no other date in the file shows the order
  --map COLUMN=FIELD    Read a column as a field, or as "ignore"; may be given again
  --overwrite           Where a file differs from the register, take the file's value
  --dry-run             Print what would happen, and write nothing
  --to-csv FILE         Write the register as a spreadsheet, to edit and import again
  --today YYYY-MM-DD    Treat that day as today; a test dated after it does not count
  --json                Print one JSON object and nothing else
  --help, --version

Exit: 0 fine, with or without warnings; 1 errors in the register, or a review with rows to decide;
      2 wrong usage or an unreadable file.

Example:
  deno run -RW import_register.ts handover.json example/import/systems.csv --client "Fernhill Bakery" --provider "Tidewater Digital" --owner "Maren Holt"
`;
