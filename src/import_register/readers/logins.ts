/** Reads a password manager's export, and copies no secret from it. */
import { isBlank } from "../../lib/blanks.ts";
import type { Csv, CsvRow } from "../../lib/csv.ts";
import { hostOf, splitAddress } from "../model/addresses.ts";
import { setAt } from "../model/register.ts";
import type { Report } from "../model/report.ts";
import { mayHoldSecret } from "../model/secrets.ts";
import type { Names } from "../model/sides.ts";
import { sightedAccount, type SightedEntry } from "../model/sightings.ts";
import {
  type Entry,
  MAX_SYSTEMS,
  type Source,
  type SourceFile,
  tooManySystems,
  UNKNOWN,
} from "../model/sources.ts";
import { vendorIn, vendorOfHost } from "../model/vendor_names.ts";
import { type LoginLayout, loginLayout } from "./login_layout.ts";
import { Parties } from "./parties.ts";
import {
  chooseFolders,
  type FolderChoice,
  type FolderPath,
  folderPath,
  inChosenFolders,
  isBin,
} from "./vault_folders.ts";

/** A row of the export. Only its title, host, mail domain and "has a second factor" are copied. */
interface Login {
  row: number;
  title: string;
  host?: string;
  user: string;
  hasSecondFactor: boolean;
  secrets: string[];
  /** A login that is in no folder has one empty path. */
  folders: FolderPath[];
  /** Why the row is no live login, if it is not. */
  whySkipped?: string;
}

/** What managers write in their `type` column for anything but a login. */
const NO_LOGIN_TYPE =
  /^(?:(?:secure_?)?note|(?:credit_?)?card|identity|alias|folder|ssh_?key|wifi|custom)$/i;

export function openLogins(given: SourceFile, known?: Csv): Source | undefined {
  const { file, options } = given;
  const layout = loginLayout(given, known);
  if (!layout) return undefined;
  const { maker } = layout;
  const entries = (names: Names, report: Report): Entry[] => {
    const live: Login[] = [];
    for (const row of layout.rows()) {
      const login = readLoginRow(row, layout);
      const place = `${file}, row ${login.row}`;
      if (login.whySkipped) report.skipped.push({ place, why: login.whySkipped });
      else live.push(login);
      if (live.length > MAX_SYSTEMS) throw tooManySystems(file);
    }
    warnOfLayout(layout, given, report);
    const choice = chooseFolders(
      live.flatMap(({ folders }) => folders),
      options.folders,
      names.client,
    );
    const chosen = layout.folder < 0 ? live : inChosenFolders(live, choice, given, report);
    const parties = Parties.named(names, report.readAs);
    const found = chosen.flatMap((login) => {
      const place = `${file}, row ${login.row}`;
      const entry = entryOfLogin(login, parties, choice, place);
      if (!entry) {
        report.skipped.push({ place, why: "it has no name or site that is safe to copy" });
      }
      return entry ?? [];
    });
    numberLogins(found);
    return found;
  };
  const format = `a password export${maker ? ` (${maker})` : ""}`;
  // A sheet with a column of passwords may be someone's only inventory.
  const reminder = maker
    ? `${file} holds passwords; delete it when you are done`
    : `${file} may hold passwords; if it does, delete them from it when you are done`;
  return { file, format, reminder, headings: known?.headings, entries };
}

function warnOfLayout(layout: LoginLayout, { file, options }: SourceFile, report: Report): void {
  if (!layout.maker) {
    const what = "this may hold passwords, so only names, sites and mail domains are read from " +
      "the file; delete the column to have the others read";
    report.warnings.push(`${file}, column ${layout.secrets[0] + 1}: ${what}`);
  }
  if (layout.users.length === 0) {
    const what = "has no login column, so it cannot show whose mailbox each login uses; " +
      'give that column the heading "Username"';
    report.warnings.push(`${file} ${what}`);
  }
  if (layout.folder < 0 && options.folders.length > 0) {
    report.warnings.push(`${file} has no folders, so --folder does not narrow it`);
  }
}

function readLoginRow({ number, cells, width }: CsvRow, layout: LoginLayout): Login {
  const cell = (index: number): string => cells[index] ?? "";
  const users = layout.users.map(cell).filter(Boolean);
  const site = cell(layout.site);
  const folders = (layout.listsFolders ? cell(layout.folder).split(/[,;]/) : [cell(layout.folder)])
    .map(folderPath);
  const secrets = layout.secrets.map(cell).filter(Boolean);
  // In a row of the wrong width, a line of someone's note may stand where the name should.
  const fits = width === (layout.width ?? width) ||
    (width < (layout.width ?? width) && site.includes("://"));
  const isEmpty = layout.maker !== undefined && !site && users.length + secrets.length === 0;
  const isOther = NO_LOGIN_TYPE.test(cell(layout.type)) || /^http:\/\/(?:sn|group)$/.test(site);
  const isArchived = /^(?:true|yes|1|\d{4}-.*)$/i.test(cell(layout.archived));
  const reasons: [applies: boolean, why: string][] = [
    [!fits, "its cells do not line up with the headings"],
    [isOther || isEmpty, "it is a note, a card, an identity or a folder, not a login"],
    [isArchived || folders.every(isBin), "it is archived or in the recycle bin"],
  ];
  return {
    row: number,
    title: cell(layout.name),
    host: hostOf(site),
    user: users.find(splitAddress) ?? users[0] ?? "",
    // Keeper puts the seed among a row's custom fields.
    hasSecondFactor: cell(layout.secondFactor) !== "" || cells.some((one) => /^otpauth:/.test(one)),
    secrets: secrets.filter((secret) => secret.length >= 4),
    folders,
    whySkipped: reasons.find(([applies]) => applies)?.[1],
  };
}

/** A saved login shows that an account exists. It does not show who owns it or is an admin. */
function entryOfLogin(
  login: Login,
  parties: Parties,
  choice: FolderChoice,
  place: string,
): SightedEntry | undefined {
  const name = safeTitle(login) ?? login.host;
  if (name === undefined) return undefined;
  const domain = splitAddress(login.user)?.domain;
  const holder = domain && parties.holderAt(domain);
  const titled = vendorIn(name);
  // A login to Calendly may be saved under Google's host, where it signs in.
  const known = titled?.isPlain ? titled : vendorOfHost(login.host ?? "") ?? titled;
  const isInClientsFolder = choice.isClients && login.folders.some(choice.isClients);
  const isOutside = isInClientsFolder === false;
  // Such a login may be another client's, whose domain and site must not reach this client's sheet.
  const isStrangers = isOutside && holder !== undefined && !/^(?:client|provider)$/.test(holder);
  const guess = isStrangers ? "someone else's" : "shared";
  const entry = sightedAccount(name, place, {
    origin: "vault",
    evidence: `a saved login${domain ? ` at ${domain}` : ""}` +
      (isOutside ? `, outside the client's folder and so perhaps ${guess}` : ""),
    vendor: known?.vendor,
    product: known?.vendor,
    login: login.user.toLowerCase(),
    qualifier: domain ?? login.host,
    holder,
    isInClientsFolder,
    hosts: login.host ? [login.host] : [],
  });
  if (holder && !isStrangers) entry.stated.sign_in = { email: holder };
  else if (login.user) setAt(entry.assumed, ["sign_in", "email"], UNKNOWN);
  if (login.hasSecondFactor) setAt(entry.assumed, ["sign_in", "second_factor"], UNKNOWN);
  if (login.host && !isStrangers) entry.assumed.x_site = login.host;
  return entry;
}

/** Logins of one title and one domain differ only in their user names, which are never shown. */
function numberLogins(entries: SightedEntry[]): void {
  const alike = Map.groupBy(entries, ({ key, sighting }) => `${key} ${sighting.qualifier}`);
  for (const namesakes of alike.values()) {
    const users = [...new Set(namesakes.map(({ sighting }) => sighting.login))].sort();
    if (users.length === 1) continue;
    const numbers = new Map(users.map((user, at) => [user, at + 1]));
    for (const { sighting } of namesakes) {
      const number = `login ${numbers.get(sighting.login)}`;
      sighting.qualifier = sighting.qualifier ? `${sighting.qualifier}, ${number}` : number;
    }
  }
}

/** Apple's titles end in "(user name)", and people put links and even passwords in theirs. */
function safeTitle({ title, user, secrets }: Login): string | undefined {
  if (title.length > 200 || title.includes("\n")) return undefined;
  const bare = title.replace(` (${user})`, "")
    .replace(/\S+:\/\/\S+|\S+\.[a-z]{2,}[/?#]\S+/gi, (link) => hostOf(link) ?? "");
  if (mayHoldSecret(bare) || secrets.some((secret) => bare.includes(secret))) return undefined;
  const safe = bare.replace(/[^\s(<@]+@/g, "@").trim();
  return isBlank(safe) || safe === user ? undefined : safe;
}
