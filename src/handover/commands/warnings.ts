/** Warns the provider about a page before it is sent. More than one command writes such a page. */
import type { Call } from "../../lib/cli.ts";
import { kitCommand } from "../../lib/next.ts";
import { tell } from "../../lib/terminal.ts";
import { fewInWords } from "../../lib/words.ts";
import type { RegisterFile } from "../io/register_file.ts";
import type { Standing } from "../model/history.ts";
import type { Register } from "../model/register.ts";
import { takenOffSystems } from "../rules/endings.ts";

/** The page's mail button needs one address, and recording that mail needs the other. */
export function warnOfMissingAddresses(call: Call, { path, register }: RegisterFile): void {
  if (register.providerEmail) return;
  const ofOwner = register.owner.email ? [] : ["--owner-email", "ADDRESS"];
  const flags = ["--provider-email", "ADDRESS", ...ofOwner];
  tell(
    "warning: the register has no provider_email, so the owner's reply will have no recipient. " +
      "Add it with this command, then write the page again: " +
      kitCommand(call, "import_register.ts", path, ...flags),
  );
}

/** A system may have been removed because it is another client's, so the provider must know before sending. */
export function warnOfTakenOff(page: string, register: Register, standing: Standing): void {
  const names = takenOffSystems(register, standing);
  if (names.length === 0) return;
  tell(
    `warning: the ${page} tells ${register.owner.name} what was taken off the register: ` +
      fewInWords(names, 10),
  );
}
