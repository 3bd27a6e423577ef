/**
 * The checks: what the owner is asked to try alone, with one card for each system.
 *
 * As on the sheet, a quoted part of this page must never read as an answer.
 */
import { asOf } from "../../lib/clock.ts";
import { dayInWords } from "../../lib/dates.ts";
import {
  aside,
  type Block,
  foldedSection,
  heading,
  paragraph,
  type Report,
  section,
  when,
} from "../../lib/document.ts";
import { blockToHtml } from "../../lib/html.ts";
import type { Markup } from "../../lib/markup.ts";
import { foldName } from "../../lib/names.ts";
import { counted, figure, phrase } from "../../lib/words.ts";
import { asksToLeaveOff, failureInWords } from "../model/checks.ts";
import { CLOSINGS } from "../model/decisions.ts";
import { type Item, meaningOf, offers, type Option, sentence } from "../model/gaps.ts";
import { itemOf, type Standing } from "../model/history.ts";
import { CHOICE_LABELS } from "../model/labels.ts";
import { isJob, KINDS, type Register, siteLink } from "../model/register.ts";
import type { AskedCheck } from "../rules/checks.ts";
import type { Scan } from "../rules/gaps.ts";
import { confirmationOf, type Proof } from "../rules/proof.ts";
import { type Card, cardBlocks, type CardChoice, type Deck, MAX_CARDS } from "./cards.ts";
import { howToChooseBlock, replyBlocks, unkeptBlock } from "./cards_controls.ts";
import { cardsScript } from "./cards_script.ts";
import { CARDS_CSS } from "./cards_style.ts";
import { stepsToTry } from "./check_steps.ts";
import { takenOffBlocks } from "./exposure.ts";

export function checksReport(
  asked: AskedCheck[],
  proof: Proof,
  scan: Scan,
  standing: Standing,
): Report {
  const { register, today } = scan;
  const deck = checksDeck(asked.slice(0, MAX_CARDS), scan, standing);
  const blanks = asked.map(({ card }) => `${card.n}: ___`);
  const how = "Copy these lines, and put your word in the blank of each item that you have tried.";
  const questions = [
    ...when(!asked.every(asksToLeaveOff), [paragraph(
      `Do each step yourself, with no help from ${register.provider}. If you need help, it did ` +
        "not work, and that is worth knowing. Never put a password in your reply.",
    )]),
    unkeptBlock(),
    heading("What to try"),
    howToChooseBlock(
      "In your reply, write each item's number, a colon and the word beside your choice. " +
        "For what you have not tried, write nothing.",
    ),
    ...cardBlocks(deck),
    ...section(
      "More to try, in brief",
      asked.slice(MAX_CARDS).map((one) => checkInBrief(one, scan)),
    ),
  ];
  return {
    subject: `Handover checks for ${register.client}`,
    ...checksOpening(asked, proof, register),
    blocks: [
      ...takenOffBlocks(proof, register),
      ...when(asked.length > 0, questions),
      ...confirmedBlocks(scan, standing, asked.length > 0),
      aside(
        `You are asked to try a system again after ${counted(register.reviewAfterDays, "day")}, ` +
          "or sooner if there is a change in who holds it, how it is exported or switched off, or " +
          `its runbook. ${asOf(today)}`,
      ),
      ...when(asked.length > 0, replyBlocks(deck, [{ how, blanks, isStacked: true }])),
    ],
    footer: [],
    css: CARDS_CSS + CHECKS_CSS,
    script: asked.length > 0 ? cardsScript(deck) : undefined,
  };
}

function checksOpening(
  asked: AskedCheck[],
  { confirmed }: Proof,
  { owner, provider }: Register,
): Pick<Report, "headline" | "tone" | "lead"> {
  const { systems, of } = confirmed;
  const toTry = asked.filter((one) => !asksToLeaveOff(one)).length;
  const soFar = `You have confirmed ${figure(systems)} of ${counted(of, "system")}.`;
  if (toTry > 0) {
    return {
      headline: `Try ${counted(toTry, "system")} without ${provider}`,
      tone: "plain",
      lead: phrase([
        `${owner.name}, only you can confirm that these work without ${provider}.`,
        systems > 0 && soFar,
        asked.length > 1 &&
        "The most important come first, and you need not try all at once.",
      ]),
    };
  }
  if (asked.length > 0) {
    const headline = `Do you still rely on ${asked.length > 1 ? "these systems" : "this system"}?`;
    return { headline, tone: "warn", lead: soFar };
  }
  return {
    headline: "There is nothing to try now",
    tone: systems === of && of > 0 ? "good" : "plain",
    lead: phrase([
      soFar,
      systems < of && "The others still have gaps, and can be tried once those close.",
    ]),
  };
}

function checksDeck(asked: AskedCheck[], scan: Scan, standing: Standing): Deck {
  const { client, provider, providerEmail } = scan.register;
  return {
    key: `handover-checks-${standing.checks.page?.hash}`,
    cards: asked.map((one) => checkCard(one, scan, standing)),
    // A range that says how checks went passes over no number.
    closed: [],
    recommends: false,
    conflicts: { endings: [], work: [] },
    mail: { to: providerEmail, name: provider, subject: `Handover checks for ${client}` },
  };
}

function checkCard(asked: AskedCheck, scan: Scan, standing: Standing): Card {
  const { card: { n, system, kind }, position } = asked;
  const item = itemOf(standing, n);
  const choices = checkChoices(item, scan);
  const again = whyTriedAgain(asked, standing);
  const site = position === undefined ? undefined : siteLink(scan.register.systems[position]);
  const options = choices.map(({ label, picks }) => ({ word: picks[n], label }));
  return {
    anchor: `check-${n}`,
    title: system,
    kind: item.takenOff ? "not listed" : KINDS[kind],
    blocks: [
      ...when(again, [{ kind: "callout", tone: "warn", text: again }]),
      stepsBlock(stepsToTry(asked, scan)),
      ...site ? [paragraph(["Its site is ", site, "."])] : [],
    ],
    choices,
    items: [{ n, text: "", options }],
  };
}

/** It is empty for a system that is tried for the first time. */
function whyTriedAgain({ card, failure, position }: AskedCheck, { checks }: Standing): string {
  if (failure?.isMissed) return sentence(failureInWords(failure));
  // An edit of the register may have changed the steps, and must not hide what went wrong.
  if (failure) return `Last time, ${failureInWords(failure)}. Try that again too.`;
  const closing = checks.lapsedBecause.get(foldName(card.system));
  if (!closing || position === undefined) return "";
  return `You answered this before. It is asked again because ${CLOSINGS[closing]}.`;
}

/** In text the steps are one paragraph, because a numbered line could be taken for an answer. */
function stepsBlock(steps: string[]): Block {
  const draw = (): Markup =>
    blockToHtml(steps.length === 1 ? paragraph(steps[0]) : { kind: "steps", items: steps });
  return { kind: "figure", draw, instead: [paragraph(phrase(steps))] };
}

function checkChoices(item: Item, scan: Scan): CardChoice[] {
  const { n, takenOff } = item;
  const { provider } = scan.register;
  const choice = (word: Option, label: string, outcome?: string): CardChoice => ({
    label,
    picks: { [n]: word },
    typed: word === "hold" ? undefined : { word },
    outcome,
  });
  const ending = isJob(item) ? "retire" : "cancel";
  return [
    choice(
      "confirmed",
      meaningOf("confirmed", item),
      takenOff ? "You are not asked about it again." : "You did every step without help.",
    ),
    choice(
      "failed",
      meaningOf("failed", item),
      takenOff
        ? `${provider} is asked to list it again.`
        : `In your reply, add what went wrong on the same line, and ${provider} will put it right.`,
    ),
    ...offers(item, ending)
      ? [choice(ending, CHOICE_LABELS.stop, "You do without it, and try it no more.")]
      : [],
    choice("hold", takenOff ? CHOICE_LABELS.later : CHOICE_LABELS.untried),
  ];
}

function checkInBrief(asked: AskedCheck, scan: Scan): Block {
  return paragraph(
    phrase([`Item ${asked.card.n} for ${asked.card.system}.`, ...stepsToTry(asked, scan)]),
  );
}

/** Beside cards this is folded, so that it does not stand in their way. */
function confirmedBlocks(scan: Scan, standing: Standing, isFolded: boolean): Block[] {
  const items = standing.checks.open.values().flatMap(({ card: { n, system } }) => {
    const confirmation = confirmationOf(system, scan, standing);
    return confirmation
      ? [`Item ${n} for ${system}, on ${dayInWords(confirmation.decider.at)}.`]
      : [];
  }).toArray();
  if (items.length === 0) return [];
  const change = aside('If one of these stops working, answer its number with "failed".');
  return (isFolded ? foldedSection : section)("Already confirmed", [
    { kind: "list", items },
    change,
  ]);
}

const CHECKS_CSS = `
.ask ol {
  margin: .4rem 0;
  padding-left: 1.4rem;
  font-size: .95rem;
  line-height: 1.4;
}
`;
