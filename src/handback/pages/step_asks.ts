/** Draws the boxes in which the person asks a question or gives a reason, and the agent's answers. */
import type { Question } from "../model/session.ts";
import { unpassedChecks } from "../rules/completion.ts";
import { ask, complete, focusIn, setStatus } from "./actions.ts";
import { type Child, drawError, h } from "./dom.ts";
import { placeOf, textAt, writeDraft } from "./drafts.ts";
import { drawUnsent } from "./fields.ts";
import { display } from "./state.ts";
import { isReadOnly, showsOverride, type StepView } from "./views.ts";

export function drawOverride(view: StepView): Child {
  if (!showsOverride(view)) return;
  const place = placeOf("override", view.step.id);
  const send = (): void => complete(view, textAt(place));
  const isNeeded = unpassedChecks(view.checks, view.state).length > 0;
  const label = isNeeded
    ? "A check has not passed. Why is it right to go on anyway?"
    : "The checks have passed, so no reason is needed.";
  return h(
    "div.override.callout.warn",
    {},
    drawUnsent(place, label, send),
    drawError(isNeeded && view.overrideError),
    h(
      "div.actions",
      {},
      h("button", { onclick: send }, isNeeded ? "Complete anyway" : "Mark done"),
      isNeeded && h("span.hint", {}, "Your reason goes into the result."),
    ),
  );
}

export function drawBlock(view: StepView): Child {
  const { step, asksBlock, unsent } = view;
  if (isReadOnly(view) || !(asksBlock || unsent.block)) return;
  const place = placeOf("block", step.id);
  const send = (): void => setStatus(view, "blocked", textAt(place));
  const dismiss = (): void => {
    writeDraft(place, "");
    display(step.id, { asksBlock: false });
    focusIn(step.id, ".more > button");
  };
  return h(
    "div.block.callout",
    {},
    drawUnsent(place, "What is in the way? This goes into the result. (optional)", send),
    h(
      "div.actions",
      {},
      h("button", { onclick: send }, "Mark blocked"),
      h("button.quiet", { onclick: dismiss }, "Never mind"),
    ),
  );
}

export function drawAsk({ step, questionError, isAgentPresent }: StepView): HTMLElement {
  const send = (): void => ask(step.id);
  return h(
    "div.ask",
    {},
    drawUnsent(placeOf("question", step.id), "Your question", send),
    drawError(questionError),
    h(
      "div.actions",
      {},
      h("button", { onclick: send }, "Send question"),
      !isAgentPresent && h("span.hint", {}, "Nobody is waiting just now, so it is kept for later."),
    ),
  );
}

export function drawQuestion(view: StepView, { text, answer, updatedAt }: Question): HTMLElement {
  const said = (name: string, who: string, words: string): HTMLElement =>
    h(name, {}, h("strong", {}, who), h("p", { dir: "auto" }, words));
  return h(
    "li",
    { tabindex: -1 },
    said("div.said", "You", text),
    answer === undefined
      ? h(
        "p.hint",
        {},
        view.isFinished ? "Sent, and not answered." : "Sent. Waiting for an answer…",
      )
      : said("div.said.agent", updatedAt ? "Answer (edited)" : "Answer", answer),
  );
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
export const STEP_ASKS_CODE = {
  drawOverride, drawBlock, drawAsk, drawQuestion,
};
