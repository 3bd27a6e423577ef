/** Reads one cell of a spreadsheet as a value of the register. */
import { withPlainLines, withPlainSpaces } from "../../lib/blanks.ts";
import { Refusal } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import { Unreadable } from "../../lib/values.ts";
import { hostOf } from "../model/addresses.ts";
import { SAYS_NO, SAYS_UNUSED } from "../model/answers.ts";
import type { CellKind } from "../model/columns.ts";
import { mayHoldSecret, quoted } from "../model/secrets.ts";
import { UNKNOWN } from "../model/sources.ts";
import { readDate, readTestDate } from "./date_cells.ts";
import { readMoney } from "./money_cells.ts";
import { mayBeCode, type Parties, splitList } from "./parties.ts";
import {
  type Cell,
  cellOf,
  placeOf,
  type Reading,
  type Row,
  saysNothing,
  type Sheet,
  type SheetColumn,
} from "./sheet_layout.ts";

/** A reader gives the register's value, or undefined for a cell that says nothing. */
const CELL_READERS: Record<CellKind, (cell: Cell) => unknown> = {
  name: readName,
  kind: readKind,
  party: readParty,
  admins: readAdmins,
  signIn: readSignIn,
  secondFactor: readSecondFactor,
  optionalParty: readOptionalParty,
  money: readMoney,
  words: readWords,
  date: readDate,
  export: readExport,
  testDate: readTestDate,
  needs: readNeeds,
  offSwitch: readOffSwitch,
  contact: readContact,
  site: readSite,
  yesOrNo: readYesOrNo,
  notes: readNotes,
};

/** These cells hold the user's own sentences. In the others, an odd space must not change the meaning. */
const KEPT_AS_TYPED = new Set<CellKind>(["words", "export", "offSwitch", "notes"]);

/** An unreadable cell of these fields is stored as "unknown". Left out, it would hide a gap. */
const GAP_WHEN_UNKNOWN = /^(?:account_owner|sign_in\.|billing\.(?:payer|monthly)|runs_as)/;

/** Reads one cell, or recalls how the same text was read higher up in its column. */
export function readCell(row: Row, column: SheetColumn, sheet: Sheet): Reading {
  const { field, at, holds, readings } = column;
  const text = row.cells[at];
  const earlier = readings.get(text);
  if (earlier) return earlier;

  const warnings: string[] = [];
  let dependsOnRow = false;
  const cell: Cell = {
    text: KEPT_AS_TYPED.has(holds) ? text : withPlainLines(text),
    sheet,
    heading: sheet.columns.get(field)?.heading ?? "",
    beside: (other) => {
      if (sheet.columns.has(other)) dependsOnRow = true;
      return cellOf(row, other, sheet) ?? "";
    },
    warn: (what) => warnings.push(what),
  };
  let value = whyNotRead(field, text) ?? CELL_READERS[holds](cell);
  // A guess of "no" would show the client the provider's own cost, and one of "yes" would hide gaps.
  if (value instanceof Unreadable && field === "shared") {
    throw new Refusal(`${placeOf(row, field, sheet)}: ${value.why}`, {
      hint: "write yes if the system also serves the provider's other clients, or else no",
    });
  }
  if (value instanceof Unreadable) {
    warnings.push(`${value.why}; left unknown`);
    value = GAP_WHEN_UNKNOWN.test(field) ? UNKNOWN : undefined;
  }
  const reading = { value, warnings };
  if (!dependsOnRow) readings.set(text, reading);
  return reading;
}

/** A site is cut down to its host, so its link may hold anything. */
function whyNotRead(field: string, text: string): Unreadable | undefined {
  if (/^#(?:N\/A|[A-Z/0]+[!?]|#+)$/.test(text)) return new Unreadable("is a spreadsheet's error");
  if (field === "x_site" || !mayHoldSecret(text)) return undefined;
  return new Unreadable("looks as if it holds a secret, and is not copied");
}

const SAYS_YES = /^(?:y|yes|true|x|ok|done|on|enabled|[\u2713\u2714\u2705])\.?$/i;

/** A yes may go on in any way, as in "Y - all clients". A no needs a mark after it, unlike "no idea". */
const OPENS_WITH_YES =
  /^(?:(?:y|yes|yep|yeah|true)(?![\p{L}\d/?])|[\u2713\u2714\u2705]|(?:1|shared)$)/iu;
const OPENS_WITH_NO =
  /^(?:(?:n|no|false) ?[,;:(\u2013\u2014]|(?:n|no|false)(?: -|- |\. )|(?:0|not shared)$)/i;

function readYesOrNo({ text }: Cell): boolean | Unreadable | undefined {
  if (SAYS_YES.test(text) || OPENS_WITH_YES.test(text)) return true;
  if (SAYS_NO.test(text) || OPENS_WITH_NO.test(text)) return false;
  return SAYS_UNUSED.test(text) ? undefined : new Unreadable("is neither yes nor no");
}

function readName({ text }: Cell): string {
  return withPlainSpaces(text);
}

/** `scan` checks an account most strictly, so a word that might mean an account is read as one. */
const KIND_WORDS = {
  schedule: "schedule scheduled cron cronjob crontab timer nightly",
  automation: "automation workflow zap scenario agent bot chatbot script flow integration job " +
    "webhook pipeline macro",
  data: "data database db dataset spreadsheet sheet base bucket storage file document record " +
    "recording archive backup",
  bill: "bill invoice retainer fee expense payment",
  account: "account saas software app application service platform tool subscription licence " +
    "license login domain dns registrar hosting host server vps cloud website site email mail " +
    "mailbox phone telephony number sms ad advertising social analytics crm key api token " +
    "credential certificate ssl repo repository code plugin payments accounting shop store",
};

const KIND_OF_WORD = new Map(
  Object.entries(KIND_WORDS).flatMap(([kind, words]) =>
    words.split(" ").map((word) => [word, kind] as const)
  ),
);

/** The last known word decides: "data pipeline" is an automation, "workflow tool" an account. */
function readKind({ text, sheet, warn }: Cell): string | undefined {
  const kinds = text.toLowerCase().split(/[^a-z]+/)
    .flatMap((word) => KIND_OF_WORD.get(word) ?? KIND_OF_WORD.get(word.replace(/s$/, "")) ?? []);
  const kind = kinds.at(-1);
  if (kind === "automation" && kinds.includes("schedule")) return "schedule";
  if (kind === undefined) {
    const known = Object.keys(KIND_WORDS).toReversed().join(", ");
    warn(
      `${quoted(text)} is not a known kind (${known}), so a new system is an ${sheet.usualKind}`,
    );
  }
  return kind;
}

function readParty({ text, sheet, warn }: Cell): string | Unreadable {
  if (saysNothing(text)) return UNKNOWN;
  if (SAYS_YES.test(text)) return new Unreadable("does not name anyone");
  const party = sheet.parties.read(text);
  const doubt = party instanceof Unreadable ? undefined : sheet.parties.doubtAbout(text);
  if (doubt) warn(doubt);
  return party;
}

/** For a field that a system may not use at all. There "n/a" is no gap, and "?" is one. */
function readOptionalParty(cell: Cell): string | Unreadable | undefined {
  return SAYS_UNUSED.test(cell.text) || /^(?:none|free)$/i.test(cell.text)
    ? undefined
    : readParty(cell);
}

function readSignIn(cell: Cell): string | Unreadable | undefined {
  const party = readOptionalParty(cell);
  const isCode = party === cell.text && mayBeCode(party);
  return isCode ? new Unreadable("is neither a mail address nor a name") : party;
}

function readSecondFactor(cell: Cell): string | Unreadable | undefined {
  // "Nobody" may mean that the phone is lost, which is far from having no second factor.
  if (SAYS_NO.test(cell.text) && !/^no(?:body|[ -]?one)/i.test(cell.text)) return "none";
  const isMethod = /^(?:sms|text|app|totp|e?mail|phone|(?:\w+ )?authenticator(?: app)?)$/i;
  // "Yes - SMS to Maren" says who holds it only at its end.
  const text = cell.text.replace(/^yes ?[,:(\u2013-] ?(.+?)\)?$/i, "$1")
    .replace(/^(?:sms|texts?|app|codes?|authenticator(?: app)?) (?:to|on) /i, "");
  if (isMethod.test(text)) return new Unreadable("does not say who holds it");
  return text !== cell.text && saysNothing(text) ? UNKNOWN : readSignIn({ ...cell, text });
}

/** A list is not split inside brackets, nor in a firm's name such as "Fernhill & Sons". */
const BETWEEN_PARTIES =
  /((?:[,;\n|/+]|(?:&| and )(?! ?(?:co|company|sons?|partners|associates)\b))(?![^()]{0,80}\)))/i;

export function splitParties(text: string, parties: Parties): string[] {
  return splitList(text, BETWEEN_PARTIES, (name) => parties.whole.has(foldName(name)));
}

function readAdmins(cell: Cell): string[] | undefined {
  const { text, sheet: { parties }, warn } = cell;
  if (SAYS_UNUSED.test(text)) return undefined;
  if (/^both$/i.test(text)) return ["client", "provider"];
  const admins = new Set<string>();
  for (const name of splitParties(text, parties)) {
    const party = readParty({ ...cell, text: name });
    if (party instanceof Unreadable) warn(`one admin ${party.why}; that one is left out`);
    else if (party !== UNKNOWN) admins.add(party);
  }
  return admins.size > 0 ? [...admins] : [UNKNOWN];
}

/** One of the client's people keeps their name, since the binder tells others whom to ask. */
function readContact(cell: Cell): string | Unreadable {
  const party = readParty(cell);
  if (party === "client") return cell.text;
  if (party !== cell.text) return party;
  if (!cell.sheet.parties.isProvidersPerson(party)) return cell.sheet.parties.asContact(party);
  cell.warn(
    "names the provider, so the contact is read as the provider; for one of the client's people, " +
      "write the client's name in brackets after theirs",
  );
  return "provider";
}

/** A "yes" where a method or a plan belongs would close a gap with nothing behind it. */
function readWords({ text }: Cell): string | Unreadable | undefined {
  if (saysNothing(text)) return SAYS_UNUSED.test(text) ? undefined : UNKNOWN;
  return SAYS_YES.test(text) ? new Unreadable("says yes, but not what or how") : text;
}

/** `resolveNeeds` finishes this, once every system has a name. */
function readNeeds({ text }: Cell): string | undefined {
  return saysNothing(text) ? undefined : text;
}

function readNotes({ text }: Cell): string {
  return text;
}

function readOffSwitch(cell: Cell): string | Unreadable | undefined {
  const whom = /^(?:ask|call|ring|e?mail|message|text|contact|tell) ([^>]+)$/i.exec(cell.text)?.[1];
  if (whom && cell.sheet.parties.isProvidersPerson(whom.split(/ (?:to|and) /)[0])) {
    cell.warn(
      "this off switch needs the provider; write one for the client",
    );
  }
  return readWords(cell);
}

const NOTHING_TO_EXPORT = /^(?:n\/a|not applicable|nothing to export)\b[\s:,;(\u2010-\u2015-]*/i;

/** Gives `export` whole, since the cell holds either a method or the reason that there is none. */
function readExport(cell: Cell): JsonObject | Unreadable | undefined {
  if (!NOTHING_TO_EXPORT.test(cell.text)) {
    const how = readWords(cell);
    return typeof how === "string" ? { how } : how;
  }
  const reason = cell.text.replace(NOTHING_TO_EXPORT, "").replace(/^([^(]*)\)$/, "$1");
  if (!saysNothing(reason)) return { not_applicable: reason };
  if (!cell.beside("export.not_applicable")) {
    cell.warn('without a reason this stays a gap (H03); write it like "n/a: it holds no data"');
  }
}

function readSite({ text }: Cell): string | Unreadable | undefined {
  return saysNothing(text) ? undefined : hostOf(text) ?? new Unreadable("is not a web address");
}
