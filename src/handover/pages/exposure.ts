/** Shows how much is at risk, in the same way on every page. */
import { dayInWords } from "../../lib/dates.ts";
import { aside, type Block, when } from "../../lib/document.ts";
import { type Markup, markup } from "../../lib/markup.ts";
import { fewInWords } from "../../lib/words.ts";
import { isRisk, type Item } from "../model/gaps.ts";
import type { Standing } from "../model/history.ts";
import type { Register } from "../model/register.ts";
import type { Scan } from "../rules/gaps.ts";
import { calledOffInWords } from "../rules/parting.ts";
import { type Proof, unagreedSystems } from "../rules/proof.ts";
import { takenOffInWords } from "../rules/proof_words.ts";
import type { Risk } from "../rules/risks.ts";

export function exposureInWords(risks: Risk[], { register: { provider, systems } }: Scan): string {
  const share = systems.length === 1
    ? "your one system"
    : `${risks.length} of your ${systems.length} systems`;
  return `Without ${provider}, ${share} would be at risk`;
}

/** Names the day of parting, and the accepted risks that could stop something from that day on. */
export function partingBlocks({ exit, register }: Scan, accepted: Omit<Item, "n">[]): Block[] {
  if (!exit) return [];
  const ends = `The work with ${register.provider} ends on ${dayInWords(exit)}.`;
  const risky = [...new Set(accepted.filter(isRisk).map(({ system }) => system))];
  if (risky.length === 0) return [{ kind: "callout", tone: "warn", text: ends }];
  const names = fewInWords(risky, 10);
  const text = `${ends} From then on, ${names} could stop, through gaps that you accepted.`;
  return [{ kind: "callout", tone: "bad", text }];
}

/** Names the systems that were taken off the register without the owner's word, if there are any. */
export function takenOffBlocks({ confirmed }: Proof, register: Register): Block[] {
  const text = takenOffInWords(confirmed, register);
  if (text === "") return [];
  return [
    unagreedSystems(confirmed).length === 0 ? aside(text) : { kind: "callout", tone: "warn", text },
  ];
}

/** Names the approved work that was dropped when a parting was called off, if there is any. */
export function calledOffBlocks(scan: Scan, standing: Standing): Block[] {
  const text = calledOffInWords(scan, standing);
  return when(text, [{ kind: "callout", tone: "warn", text }]);
}

export function exposureFigure(
  risks: Risk[],
  { register: { systems }, gaps }: Scan,
  { failures }: Proof,
): Block {
  const flawed =
    new Set([...risks, ...gaps, ...failures].flatMap(({ position }) => position ?? [])).size;
  const shares = ([
    ["bad", risks.length, "at risk"],
    ["warn", flawed - risks.length, "with smaller gaps"],
    ["good", systems.length - flawed, "with no gap"],
  ] as const).filter(([, count]) => count > 0);
  return pageOnly(() => {
    const bars: Markup[] = [];
    let x = 0;
    for (const [tone, count] of shares) {
      bars.push(markup`<rect class="${tone}" x="${x}" width="${count}" height="1"/>`);
      x += count;
    }
    const keys = shares.map(([tone, count, what]) =>
      markup`<span class="${tone}"><b>${count}</b> ${what}</span> `
    );
    return markup`<div class="exposure"><svg aria-hidden="true" viewBox="0 0 ${systems.length} 1"
preserveAspectRatio="none">${bars}</svg><p>${keys}</p></div>\n`;
  });
}

/** A drawing that Markdown and plain text leave out. */
export function pageOnly(draw: () => Markup): Block {
  return { kind: "figure", draw, instead: [] };
}
