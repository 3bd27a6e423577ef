/** Draws what stands above and below the steps. */
import type { Outcome, PublicSession } from "../model/session.ts";
import { openSteps } from "../rules/completion.ts";
import { goToAnswer, goToNext, goToStep, handBack } from "./actions.ts";
import { drawDispute } from "./dispute_box.ts";
import { disputeAt, leftBehind, type Leftover } from "./disputes.ts";
import { type Child, drawError, drawList, drawQuote, h } from "./dom.ts";
import { placeOf, textAt } from "./drafts.ts";
import { drawUnsent } from "./fields.ts";
import { waitingPlaces } from "./saving.ts";
import { openSettings } from "./settings_dialog.ts";
import { nextStep, numberOf, page, shown } from "./state.ts";

const FINISHED_TITLES: Record<Outcome, string> = {
  completed: "Finished",
  incomplete: "Handed back incomplete",
  cancelled: "Cancelled",
};

export function drawNotice(): HTMLElement {
  const isFinished = page.snapshot?.session.status === "finished";
  const isOffline = page.link === "offline";
  const title = isOffline ? "Offline." : "This address does not match the session.";
  const advice = isOffline
    ? "The session may have ended. To find out, ask whoever started it, or run"
    : "For the right one, ask whoever started the session, or run";
  const reconnects = isOffline &&
    " If that gives this same address, the page reconnects and saves.";
  const copy = " If the address has changed, copy any unsaved text from here to the new page.";
  const sequel = page.snapshot ? [".", reconnects, copy] : ["."];
  const notice = page.link !== "online" && !isFinished &&
    h("p", {}, h("strong", {}, title), ` ${advice} `, drawOpenCommand(), ...sequel);
  return h("div", { id: "notice", role: "alert" }, notice);
}

function drawOpenCommand(): HTMLElement {
  return h("code", {}, `handback open ${page.snapshot?.session.id ?? "ID"}`);
}

function drawLeaving(): HTMLElement {
  const lead = "Your work is saved as you go, so you can leave and come back";
  if (new URLSearchParams(location.search).get("closing") === "cancel") {
    return h("p.hint", {}, `${lead}. Keep this window open: closing it cancels the task.`);
  }
  return h("p.hint", {}, `${lead} to this address, or with `, drawOpenCommand(), ".");
}

function drawMove({ earlierPort }: PublicSession): Child {
  if (earlierPort === undefined) return;
  const words = `This page has moved from port ${earlierPort}. If you typed in the old tab while ` +
    "it was offline, copy that text from there, because this page cannot see it.";
  return h("p.callout.warn.moved", {}, words);
}

export function drawHeader(): HTMLElement {
  const settings = { id: "settings", "aria-haspopup": "dialog", onclick: openSettings };
  return h(
    "header",
    {},
    h("div.top", {}, drawPresence(), h("button.quiet", settings, "Settings")),
    h("h1", { dir: "auto" }, shown().task.title),
    shown().status === "active" && drawLeaving(),
    shown().status === "active" && drawMove(shown()),
  );
}

function drawPresence(): HTMLElement {
  if (shown().status === "finished") return h("span", {}, "Handed back");
  if (page.link !== "online") return h("span.presence", {}, "Not connected");
  if (!page.snapshot!.agentPresent) return h("span.presence", {}, "Nobody is waiting just now");
  return h("span.presence.on", {}, "Waiting for you to finish");
}

export function drawProgress(): HTMLElement {
  const session = shown();
  const total = session.task.steps.length;
  const closed = total - openSteps(session).length;
  const isSaving = session.status === "active" && waitingPlaces().length > 0;
  return h(
    "div",
    { id: "progress" },
    session.status === "active" && drawNews(),
    h(
      "div.line",
      {},
      h("strong", {}, `${closed} of ${total} closed`),
      h("span.saving", {}, isSaving && (page.link === "online" ? "Saving…" : "Not saved yet")),
      session.status === "active" && drawNext(),
    ),
    h("progress", { max: total, value: closed, "aria-label": "Steps closed" }),
  );
}

/** Points out an answer that has not been seen. */
function drawNews(): Child {
  const { answeredIn } = page;
  if (answeredIn === undefined) return;
  const words = `New answer in step ${numberOf(answeredIn)}`;
  return h("button.link.news", { onclick: () => goToAnswer(answeredIn) }, words);
}

function drawNext(): HTMLElement {
  const destination = nextStep()?.title ?? "hand it back";
  return h("button.link", { onclick: () => goToNext() }, `Next: ${destination}`);
}

export function drawFooter(): HTMLElement {
  const session = shown();
  if (session.status === "finished") return drawFinished(session);
  const open = openSteps(session).length;
  const dispute = disputeAt(placeOf("reason"));
  const advice = open
    ? "If you cannot go on, say why and finish incomplete."
    : "Finish to hand back the result.";
  const button = (outcome: Outcome, look: string, label: string): HTMLElement =>
    h(`button${look}`, { id: `finish-${outcome}`, onclick: () => handBack(outcome) }, label);
  return h(
    open && nextStep() ? "footer" : "footer.next",
    {},
    h("h2", { id: "finish-title", tabindex: -1 }, "Hand it back"),
    h("p.hint", {}, `${tallySteps(session)}. ${advice}`),
    drawUnsent(placeOf("reason"), "Reason or note (optional)"),
    dispute && drawDispute(dispute),
    drawHeldFinish(),
    drawError(page.finishError),
    h(
      "div.actions",
      {},
      button("completed", open ? "" : ".primary", "Finish"),
      button("incomplete", open && !nextStep() ? ".primary" : "", "Finish incomplete"),
      button("cancelled", ".quiet.danger", "Cancel task"),
    ),
  );
}

/** Shows what the agent would not get, before the person finishes. */
function drawHeldFinish(): Child {
  const outcome = page.heldOutcome;
  const leftovers = outcome ? leftBehind(textAt(placeOf("reason"))) : [];
  if (!outcome || !leftovers.length) return;
  const { stepId } = leftovers.find(({ place }) => place.stepId)?.place ?? {};
  const anyway = outcome === "cancelled" ? "Cancel without it" : "Finish without it";
  return h(
    "div.stack",
    { id: "unsent", role: "group", "aria-labelledby": "unsent-title", tabindex: -1 },
    h(
      "p.error",
      { id: "unsent-title" },
      "This has not been sent, so it will not be in the result.",
    ),
    drawList("div.stack", leftovers, drawLeftover),
    h(
      "div.actions",
      {},
      stepId && h("button", { onclick: () => goToStep(stepId) }, `Go to step ${numberOf(stepId)}`),
      h("button", { id: "finish-anyway", onclick: () => handBack(outcome, true) }, anyway),
    ),
  );
}

function drawLeftover({ place, label, words }: Leftover): HTMLElement {
  const caption = place.stepId ? `Step ${numberOf(place.stepId)}. ${label}` : label;
  return drawQuote(caption, words || "(emptied)");
}

/** For example "Steps: 4 done, 1 skipped, 2 left". */
function tallySteps({ task, steps }: PublicSession): string {
  const counts = ["done", "skipped", "blocked", "pending"].flatMap((status) => {
    const count = task.steps.filter(({ id }) => steps[id].status === status).length;
    return count ? [`${count} ${status === "pending" ? "left" : status}`] : [];
  });
  return `Steps: ${counts.join(", ")}`;
}

function drawFinished(session: PublicSession): HTMLElement {
  const { outcome = "completed", reason } = session;
  const leftovers = leftBehind(reason);
  return h(
    `footer.finished.${outcome}`,
    {},
    h("h2", { id: "finish-title", tabindex: -1 }, FINISHED_TITLES[outcome]),
    h(
      "p",
      {},
      `${tallySteps(session)}.`,
      h("br"),
      "The result is saved. You can close this page.",
    ),
    reason && h("p.prose", {}, h("strong", {}, "Reason: "), reason),
    leftovers.length > 0 && h("p", {}, "This was not sent. Copy it if you need it."),
    drawList("div.stack", leftovers, drawLeftover),
  );
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
export const FRAME_CODE = {
  FINISHED_TITLES, drawNotice, drawOpenCommand, drawLeaving, drawMove, drawHeader, drawPresence,
  drawProgress, drawNews, drawNext, drawFooter, drawHeldFinish, drawLeftover, tallySteps,
  drawFinished,
};
