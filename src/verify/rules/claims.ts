/** Finds what a plan or a binder says in the owner's name that the record does not bear out. */
import type { Check } from "../../handover/model/checks.ts";
import type { Decider, Decision } from "../../handover/model/decisions.ts";
import { isApproval, isEnding, type Item, type Option } from "../../handover/model/gaps.ts";
import { deciderInWords, type Standing } from "../../handover/model/history.ts";
import { openQuestions } from "../../handover/rules/questions.ts";
import { foldName } from "../../lib/names.ts";
import { excerpt, phrase } from "../../lib/words.ts";
import type { KitPage } from "../model/papers.ts";
import { linesIn } from "../readers/html_page.ts";
import { withoutLayout } from "./record.ts";

/** The record as it stood when the page was made, with its answers at hand. */
interface Said {
  standing: Standing;
  /** By the number of each open item and card. */
  answers: Map<number, Option | undefined>;
  /** The open items of each system, by its `comparable` name. */
  items: Map<string, Item[]>;
}

/** One kind of statement: where a page makes it, how it reads, and when it is true. */
interface Claim {
  selector: string;
  form: RegExp;
  /** `parts` are the groups of `form`. `system` is the one whose entry in a binder it stands in. */
  holds(parts: string[], said: Said, system: string): boolean;
}

const CLAIMS: Claim[] = [
  {
    // Any headline but these two is taken to say READY.
    selector: "h1",
    form: /^(?!NOT READY|How to carry on without )/,
    holds: (_, { standing, answers }) =>
      standing.open.every(({ n }) => answers.get(n) === "accept") &&
      checksIn(standing).every(({ failure }) => !failure || failure.ending),
  },
  {
    selector: "h1",
    form: /^NOT READY: (?:.*?(\d[\d,]*) approved step)?/,
    holds: ([count], { standing, answers }) =>
      countIn(count) >= standing.open.filter(({ n }) => isApproval(answers.get(n))).length,
  },
  {
    selector: "header p",
    form: / has confirmed ([\d,]+) of /,
    holds: ([count], { standing }) =>
      countIn(count) <= checksIn(standing).filter(({ confirmation }) => confirmation).length,
  },
  {
    selector: "main > p",
    form: /^Approved by (.*)/,
    holds: ([who], { standing }) => approvalsIn(standing).some(({ decider }) => isBy(decider, who)),
  },
  {
    selector: ".task",
    form: /^Step \d+\. .*?(?:: (retire|cancel) it)? Item (\d+): /,
    holds: ([ending, n], { answers }) => {
      const answer = answers.get(Number(n));
      if (ending || isEnding(answer)) return answer === ending;
      return answer === "failed" || isApproval(answer);
    },
  },
  {
    selector: "main > ul > li",
    form: /^(.*) \(item \d+\): (.*) Accepted by (.*) It counts until /,
    holds: ([system, fault, who], said) => wasAccepted(said, system, fault, who),
  },
  {
    selector: "main > .card > p",
    form: /^Accepted: (.*) Accepted by (.*)/,
    holds: ([fault, who], said, system) => wasAccepted(said, system, fault, who),
  },
  {
    selector: "small",
    form: /^confirmed by ([^;]*)/,
    holds: ([who], { standing }, system) => {
      const decider = standing.checks.open.get(foldName(system))?.confirmation?.decider;
      return isBy(decider && { by: decider.by, at: decider.at }, who);
    },
  },
  {
    selector: "footer p",
    form: /^The latest reply is from (.*)/,
    holds: ([who], { standing }) => isBy(standing.decider, who),
  },
];

export function unfoundedClaims({ parsed }: KitPage, standing: Standing): string[] {
  const said: Said = {
    standing,
    answers: new Map(openQuestions(standing).map(({ n, answer }) => [n, answer])),
    items: Map.groupBy(standing.open, ({ system }) => comparable(system)),
  };
  const unfounded = new Set<string>();
  for (const { selector, form, holds } of CLAIMS) {
    for (const element of parsed.querySelectorAll(selector)) {
      const line = linesIn(element).join(" ").replace(/^\u2713 /, "");
      const parts = form.exec(line)?.slice(1);
      const system = systemAround(element);
      if (!parts || holds(parts, said, system)) continue;
      unfounded.add(phrase([system && `${system}:`, excerpt(line)]));
    }
  }
  return [...unfounded];
}

/** The systems that a binder gives as the client's, while the record asks who should own them. */
export function ownedTooSoon({ parsed }: KitPage, { open }: Standing, client: string): string[] {
  const others = new Set(
    open.filter(({ code }) => code === "H01").map(({ system }) => comparable(system)),
  );
  return [...parsed.querySelectorAll("dl > div")]
    .filter((row) =>
      linesIn(row).join(" ").replace(/ (stated|confirmed) by .*/, "") === `Owner ${client}`
    )
    .map(systemAround)
    .filter((system) => others.has(comparable(system)));
}

/** The system in whose entry of a binder the element stands, if any. */
function systemAround(element: Element): string {
  const title = element.closest(".card")?.querySelector("h3")?.textContent ?? "";
  return /^\d+ (.*) \(/s.exec(title)?.[1] ?? "";
}

/** Equal for texts that differ only in letter case, accents, spacing or punctuation. */
function comparable(text: string): string {
  return withoutLayout(foldName(text));
}

function countIn(written = "0"): number {
  return Number(written.replaceAll(",", ""));
}

function isBy(decider: Decider | undefined, written: string): boolean {
  return decider !== undefined && comparable(deciderInWords(decider)) === comparable(written);
}

function checksIn({ checks }: Standing): Check[] {
  return [...checks.open.values()];
}

function approvalsIn(standing: Standing): Decision[] {
  const endings = checksIn(standing).flatMap(({ failure }) => failure?.ending?.decision ?? []);
  return [...standing.decisions.values(), ...endings].filter(({ answer }) => isApproval(answer));
}

function wasAccepted(
  { standing, items }: Said,
  system: string,
  fault: string,
  who: string,
): boolean {
  // A sheet of version 1 worded its gaps in another way.
  const isOld = standing.sheet?.version === 1;
  return (items.get(comparable(system)) ?? []).some(({ n, detail }) => {
    const decision = standing.decisions.get(n);
    const isThatGap = isOld || comparable(detail).startsWith(comparable(fault));
    return isThatGap && decision?.answer === "accept" && isBy(decision.decider, who);
  });
}
