/** Finds the subscriptions among the charges of all the statements. */
import { isBlank } from "../../lib/blanks.ts";
import { type Day, dayInWords } from "../../lib/dates.ts";
import { moneyInWords } from "../../lib/numbers.ts";
import { counted, listInWords } from "../../lib/words.ts";
import type { Memory } from "../model/memory.ts";
import { isJobKind, nameOf, textAt, textsIn } from "../model/register.ts";
import type { Report } from "../model/report.ts";
import { mayHoldSecret, quoted } from "../model/secrets.ts";
import { partyInWords } from "../model/sides.ts";
import { sightedAccount } from "../model/sightings.ts";
import type { Entry } from "../model/sources.ts";
import type { Charge } from "../model/statements.ts";
import { serviceAt, serviceKey } from "../model/vendor_names.ts";
import {
  hasFixedPrice,
  monthlyAmount,
  nextRenewal,
  recurringAmong,
  type Series,
  seriesOfAll,
} from "./recurrence.ts";

function amountInWords({ amount, currency }: Charge): string {
  return currency ? moneyInWords(amount, currency) : amount.toFixed(2);
}

function seriesInWords(series: Series, payer: string): string {
  const { charges, cadence } = series;
  const last = charges[charges.length - 1];
  const count = counted(charges.length, cadence ? `${cadence.word} charge` : "charge");
  const which = charges.length === 1 ? "" : ", the last";
  return `${partyInWords(payer)} paid ${count}${which} of ${amountInWords(last)} on ${
    dayInWords(last.day)
  }`;
}

/** What is needed to turn charges into systems. */
interface ChargeContext {
  payer: string;
  today: Day;
  /** From `namesByService`. One charge is enough for a payee that is among these. */
  known: Map<string, string>;
}

/** The names of the listed systems and the saved logins, by the service that each name or site is. */
export function namesByService(memory: Memory, entries: Entry[]): Map<string, string> {
  const known = new Map<string, string>();
  const learn = (name: string, hosts: string[]): void => {
    for (const key of [serviceKey(name), ...hosts.map(serviceAt)]) {
      if (key && !known.has(key)) known.set(key, name);
    }
  };
  for (const system of memory.listed.values()) {
    const isJob = isJobKind(textAt(system, ["kind"]));
    learn(nameOf(system), isJob ? [] : textsIn(system, "x_site"));
    for (const name of textsIn(system, "also_called")) learn(name, []);
  }
  for (const { name, sighting } of entries) {
    if (sighting?.origin === "vault") learn(name, sighting.hosts ?? []);
  }
  return known;
}

function entryOf(series: Series, latest: Day, { payer, today, known }: ChargeContext): Entry {
  const { charges, cadence } = series;
  const last = charges[charges.length - 1];
  const { name, vendor, subscription } = last.payee;
  const files = listInWords([...new Set(charges.map(({ file }) => file))]);
  const price = hasFixedPrice(series) ? amountInWords(last) : "amounts that vary";
  // A payee that is known only by a login's site takes that login's name, and so joins its row.
  const knownAs = vendor ? undefined : known.get(serviceKey(name) ?? "");
  const isRenamed = knownAs !== undefined && serviceKey(knownAs) !== serviceKey(name);
  const entry = sightedAccount(isRenamed ? knownAs : name, files, {
    origin: "statement",
    evidence: seriesInWords(series, payer) + (isRenamed ? `, to ${name}` : ""),
    vendor,
    product: vendor,
    isNameless: vendor !== undefined,
    login: subscription,
    qualifier: subscription,
    charges: { payer, last: last.day, price, isSteady: hasFixedPrice(series) && !!cadence },
  });
  const exact = monthlyAmount(series);
  const monthly = exact && Math.round(exact * 100) / 100;
  const { currency } = last;
  const money = currency === "USD" ? { monthly_usd: monthly } : { monthly, currency };
  entry.stated.billing = monthly ? { payer, ...money } : { payer };
  const renews = cadence?.months === 12 && nextRenewal(last.day, latest, today);
  if (renews) entry.stated.renews = renews;
  return entry;
}

/** Statements may overlap. A charge that another file has on the same day is the same charge. */
function withoutOverlap(charges: Charge[]): Charge[] {
  if (charges.every(({ file }) => file === charges[0].file)) return charges;
  const firstFile = new Map<string, string>();
  return charges.filter(({ day, amount, file }) => {
    const key = `${day} ${amount}`;
    if (!firstFile.has(key)) firstFile.set(key, file);
    return firstFile.get(key) === file;
  });
}

/** What a bank charges for itself. It recurs, but is no system. */
const BANK_FEE =
  /^(?:(?:foreign|non-sterling|intl|international) (?:\w+ )?(?:fee|charge)|(?:late|overdraft|(?:monthly )?(?:account|service|maintenance)|annual(?: membership)?|atm) fee)s?$/i;

const SOUNDS_LIKE_SUBSCRIPTION =
  /\b(?:annual|yearly|monthly|subscr\w*|renewal|licen[cs]e|software|hosting|domains?)\b|\.(?:io|ai|app)\b/i;

/** Shops are only counted. A payee that may be a subscription is named, so that it is not lost. */
function reportPassedOver(payees: Charge[][], report: Report): void {
  if (payees.length === 0) return;
  report.notes.push(
    `skipped ${counted(payees.length, "payee")} with no steady, recurring charge`,
  );
  for (const charges of payees) {
    const last = charges[charges.length - 1];
    const { name } = last.payee;
    if (!SOUNDS_LIKE_SUBSCRIPTION.test(name) || BANK_FEE.test(name) || mayHoldSecret(name)) {
      continue;
    }
    report.notes.push(
      `${quoted(name)} (${amountInWords(last)} on ${
        dayInWords(last.day)
      }) may be a subscription; ` +
        "if it is, give it a row of your own in the review",
    );
  }
}

/** An entry for each known vendor, each payee that recurs, and each that `context` knows. */
export function subscriptionsIn(all: Charge[], context: ChargeContext, report: Report): Entry[] {
  const latest = all.reduce((latest, { day }) => day > latest ? day : latest, "");
  const entries: Entry[] = [];
  const passedOver: Charge[][] = [];
  for (const ofPayee of Map.groupBy(all, ({ payee }) => payee.key).values()) {
    const { name, vendor } = ofPayee[0].payee;
    const charges = withoutOverlap(ofPayee);
    charges.sort((a, b) => Number(a.day > b.day) - Number(a.day < b.day));
    const series = vendor || context.known.has(serviceKey(name) ?? "")
      ? seriesOfAll(charges)
      : charges.length > 1 && recurringAmong(charges);
    if (!series || BANK_FEE.test(name)) passedOver.push(charges);
    else if (isBlank(name) || mayHoldSecret(name)) {
      report.warnings.push(
        `${charges[0].file}: ${seriesInWords(series, context.payer)}, to a payee whose name ` +
          "cannot be copied; if it is a system, give it a row of your own in the review",
      );
    } else entries.push(entryOf(series, latest, context));
  }
  reportPassedOver(passedOver, report);
  const lacksCurrency = all.find(({ currency }) => currency === undefined);
  if (lacksCurrency && entries.length > 0) {
    report.warnings.push(
      `${lacksCurrency.file} names no currency; add --currency with its code, such as USD, EUR or GBP`,
    );
  }
  return entries;
}
