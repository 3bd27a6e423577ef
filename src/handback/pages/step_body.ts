/** Draws the inside of an unfolded step. */
import type { EarlierReason } from "../model/session.ts";
import type { Check, Input, Instructions, Path } from "../model/task.ts";
import { effectivePath, fieldsOf, isClosed } from "../rules/completion.ts";
import { PATH_CHOICE } from "../rules/versions.ts";
import { checkNow, complete, copyCommand, focusIn, setStatus } from "./actions.ts";
import { drawDispute } from "./dispute_box.ts";
import { type Child, drawError, drawLink, drawList, drawQuote, h, icon } from "./dom.ts";
import { placeOf } from "./drafts.ts";
import { drawConfirms, drawField } from "./fields.ts";
import { edit } from "./saving.ts";
import { display } from "./state.ts";
import { drawAsk, drawBlock, drawOverride, drawQuestion } from "./step_asks.ts";
import {
  describeCheck,
  describeLocks,
  holdsText,
  isReadOnly,
  showsOverride,
  type StepView,
} from "./views.ts";

export function drawBody(view: StepView): HTMLElement {
  const { step, state } = view;
  const reopen = (): void => setStatus(view, "pending");
  const isAsking = Boolean(view.isAsking || view.unsent.question);
  return h(
    "div.body",
    {},
    ...drawInstructions(view, step),
    step.note && drawNote(view),
    drawChecks(view),
    step.paths && drawPaths(view, step.paths),
    drawList("div.stack", step.inputs, (input) => drawField(view, input)),
    drawConfirms(view, step),
    drawList("div.stack", view.disputes, (dispute) => drawDispute(dispute, reopen)),
    drawList(
      "div.stack",
      view.stranded,
      ({ words }) => drawQuote("The step changed, so this was not saved:", words),
    ),
    drawList("div.stack", state.earlierReasons, drawEarlierReason),
    state.override && drawQuote("Why it went ahead:", state.override),
    state.reason && drawQuote("Why it is blocked:", state.reason),
    drawList("ol.thread", state.questions, (question) => drawQuestion(view, question)),
    drawOverride(view),
    drawBlock(view),
    drawError(view.error),
    !view.isFinished && drawActions(view),
    !view.isFinished && step.askable && isAsking && drawAsk(view),
  );
}

function drawEarlierReason(reason: EarlierReason): HTMLElement {
  const caption = reason.for === "blocked"
    ? "Why it was blocked before:"
    : "Why it went ahead before:";
  return h("p.callout", {}, h("strong", {}, `${caption}\n`), reason.text);
}

function drawInstructions(view: StepView, { body, links, commands }: Instructions): Child[] {
  return [
    body && h("p.prose", { dir: "auto" }, body),
    drawList("ul.links", links, (link) => h("li", {}, drawLink(link, "out"))),
    drawList("div.commands", commands, (command) => drawCommand(view, command)),
  ];
}

function drawCommand({ step, copied }: StepView, command: string): HTMLElement {
  const button = h(
    "button",
    { title: "Copy this command", onclick: () => copyCommand(step.id, command) },
    copied === command ? "Copied" : "Copy",
    h("span.unseen", {}, ` ${command.slice(0, 60)}`),
  );
  return h("div.command", {}, h("pre", {}, h("code", {}, revealHidden(command))), button);
}

/** What is copied into a terminal must be what was seen, so hidden characters are spelled out. */
function revealHidden(command: string): string {
  const spell = (hidden: string): string =>
    `<U+${hidden.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}>`;
  return command.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spell);
}

function drawNote({ step, showsNote = false }: StepView): HTMLElement {
  const onclick = (): void => display(step.id, { showsNote: !showsNote });
  return h(
    "div.note",
    {},
    h("button.link", { "aria-expanded": String(showsNote), onclick }, "Note", icon("chevron")),
    showsNote && h("p.callout", { dir: "auto" }, step.note),
  );
}

function drawChecks(view: StepView): Child {
  const { step, state } = view;
  if (!step.checks?.length) return;
  const isLive = !isClosed(state) && !view.isFinished;
  const isAutomatic = step.autoCompleteWhen === "checks_pass" && !state.reopenedAt;
  const whenPassed = holdsText(view)
    ? "Waits for what you are typing."
    : "Completes itself on a pass.";
  const hint = isAutomatic ? whenPassed : "Checked every 15 seconds.";
  const onclick = (): Promise<void> => checkNow(step.id);
  const button = h("button.link", { onclick }, view.isChecking ? "Checking…" : "Check now");
  return h(
    "div.checks",
    {},
    drawList("ul", step.checks, (check, index) => drawCheck(view, check, index, isLive)),
    isLive && h("div.recheck", {}, h("span.hint", {}, hint), button),
  );
}

function drawCheck(view: StepView, check: Check, index: number, isLive: boolean): HTMLElement {
  const { id, label, owner, repo, number } = check;
  // A done step keeps its results, though the agent may have changed its checks since.
  const found = view.checks[index]?.id === id ? view.checks[index] : undefined;
  const { look, verdict } = describeCheck(found ?? { id, status: "pending", output: "" }, isLive);
  // An input of the same id would have its value overwritten by the tick.
  const isIdFree = fieldsOf(view.step).find((field) => field.id === id)!.kind === "checkbox";
  const tick: Input = { id, kind: "checkbox", label: "I checked this myself" };
  const pull = h("span.hint", {}, `${owner}/${repo}#${number}`);
  const words = h(
    "div",
    {},
    h("p.subject", {}, h("bdi", {}, label), " ", pull),
    h(`p.verdict.${look.tone}`, {}, verdict),
    found?.status === "unavailable" && isIdFree && drawField(view, tick, `check-${index}`),
  );
  return h("li", {}, h(`span.mark.${look.tone}`, {}, icon(look.icon)), words);
}

function drawPaths(view: StepView, paths: Path[]): HTMLElement {
  const chosen = effectivePath(view.step, view.state)!;
  const drawChoice = (path: Path): HTMLElement =>
    h(
      path.outcome ? "label.choice.warn" : "label.choice",
      {},
      h("input", {
        type: "radio",
        name: `path-${view.number}`,
        checked: path === chosen,
        disabled: isReadOnly(view),
        onchange: () => edit(placeOf("entry", view.step.id, PATH_CHOICE), path.id),
      }),
      h("bdi", {}, path.label),
    );
  return h(
    chosen.outcome ? "div.paths.warn" : "div.paths",
    {},
    h("fieldset", {}, h("legend", {}, "Choose a path"), drawList("div.choices", paths, drawChoice)),
    h(
      "div.path",
      {},
      chosen.outcome &&
        h("p.outcome", {}, "The result will say: ", h("strong", {}, chosen.outcome)),
      ...drawInstructions(view, chosen),
      drawConfirms(view, chosen),
    ),
  );
}

function drawActions(view: StepView): HTMLElement {
  const { step, isAsking, unsent } = view;
  const onclick = (): void => {
    display(step.id, { isAsking: !isAsking, questionError: undefined });
    focusIn(step.id, ".ask textarea");
  };
  const toggle = { "aria-expanded": String(Boolean(isAsking || unsent.question)), onclick };
  const asker = step.askable && h("button.quiet.ask-toggle", toggle, "Ask a question");
  return h("div.actions", {}, drawMainAction(view), asker);
}

function drawMainAction(view: StepView): Child {
  if (view.isLocked) return h("span.hint", {}, `Unlocks after ${describeLocks(view)}.`);
  if (isClosed(view.state)) {
    return h("button.reopen", { onclick: () => setStatus(view, "pending") }, "Reopen");
  }
  const name = view.isNext ? "button.complete.primary" : "button.complete";
  return !showsOverride(view) && h(name, { onclick: () => complete(view) }, "Mark done");
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
export const STEP_BODY_CODE = {
  drawBody, drawEarlierReason, drawInstructions, drawCommand, revealHidden, drawNote, drawChecks,
  drawCheck, drawPaths, drawActions, drawMainAction,
};
