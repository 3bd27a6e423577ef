/** Calls the server, and takes in what it says of the session. */
import type { Snapshot } from "../model/api.ts";
import { own } from "../model/lookups.ts";
import type { PublicSession } from "../model/session.ts";
import { leftBehind } from "./disputes.ts";
import { announce, isInSight } from "./dom.ts";
import { isSaved, isStranded, loadDrafts, unsavedDrafts, unstore } from "./drafts.ts";
import { adoptOldDrafts } from "./old_drafts.ts";
import { numberOf, page, type PageState, shown } from "./state.ts";
import { closesAfterFinishing } from "./storage.ts";

export const OFFLINE = "The page is offline. What you entered is kept in this browser.";

export function fetchApi(
  method: string,
  path: string,
  body?: object,
  more = {},
): Promise<Response> {
  const headers = { authorization: `Bearer ${encodeURIComponent(page.token)}` };
  return fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body), ...more });
}

/** Calls the server. A failure comes back as `error`, in words for the person. */
export async function callApi<Reply>(
  method: string,
  path: string,
  body?: object,
): Promise<{ reply?: Reply; error?: string }> {
  try {
    const response = await fetchApi(method, path, body, { signal: AbortSignal.timeout(20_000) });
    const reply = response.status === 204 ? undefined : await response.json();
    setLink(response.status === 401 ? "refused" : "online");
    return response.ok ? { reply } : { error: asSentence(reply.error) };
  } catch {
    setLink("offline");
    return { error: OFFLINE };
  }
}

function asSentence(message: string): string {
  return `${message[0].toUpperCase()}${message.slice(1)}.`;
}

function setLink(link: PageState["link"]): void {
  if (page.link === link) return;
  page.link = link;
  if (link === "online") {
    // Whatever failed for want of a connection can now be tried again.
    for (const display of page.displays.values()) {
      display.error = undefined;
      display.questionError = undefined;
    }
    page.finishError = undefined;
    announce("Connected again.");
  } else if (page.snapshot) {
    // A restarted server has its own revision numbers, so accept whichever snapshot comes next.
    page.snapshot.revision = 0;
  }
  page.redraw();
}

/** The steps that must not complete themselves now, because the person is writing in them. */
function stepsBeingEdited(): string[] {
  const focused = document.activeElement?.getAttribute("data-typing-in");
  const written = unsavedDrafts().filter((draft) => draft.value !== "" && !isStranded(draft));
  return [...new Set([focused ?? "", ...written.map(({ stepId }) => stepId)])].filter(Boolean);
}

/** Fetches the session and shows it. False if that failed. With `after`, it waits for news. */
export async function refresh(after?: number): Promise<boolean> {
  const query = new URLSearchParams(stepsBeingEdited().map((stepId) => ["editing", stepId]));
  if (after !== undefined) query.set("after", String(after));
  const { reply: snapshot, error } = await callApi<Snapshot>("GET", `status?${query}`);
  if (snapshot && snapshot.revision > (page.snapshot?.revision ?? 0)) accept(snapshot);
  return !error;
}

export function accept(snapshot: Snapshot): void {
  const before = page.snapshot?.session;
  const { session } = snapshot;
  page.snapshot = snapshot;
  loadDrafts();
  if (!before) adoptOldDrafts();
  // A saved draft stays in memory, so that a late snapshot cannot put older text back in its box.
  page.drafts.filter((draft) => isSaved(draft, draft)).forEach(unstore);
  page.redraw();
  if (before) pointOutAnswer(before);
  if (session.status === "finished" && before?.status !== "finished") showFinished();
}

/** The person may have moved on to another step by the time the agent answers. */
function pointOutAnswer(before: PublicSession): void {
  const answers = (session: PublicSession, stepId: string): string =>
    own(session.steps, stepId)?.questions?.map(({ answer }) => answer).join("") ?? "";
  const step = shown().task.steps.find(({ id }) => answers(shown(), id) !== answers(before, id));
  if (!step) return;
  announce(`There is an answer in step ${numberOf(step.id)}.`);
  const thread = page.drawn.get(step.id)!.element.querySelector(".thread");
  if (thread && isInSight(thread.lastElementChild!)) return;
  page.answeredIn = step.id;
  page.redraw();
}

function showFinished(): void {
  document.getElementById("finish-title")!.focus();
  if (leftBehind(shown().reason).length) return;
  page.drafts.forEach(unstore);
  if (!closesAfterFinishing()) return;
  // A glimpseui window is closed through an object of its own.
  const { glimpse } = globalThis as { glimpse?: Window };
  if (glimpse) glimpse.close();
  else globalThis.close();
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
export const CONNECTION_CODE = {
  OFFLINE, fetchApi, callApi, asSentence, setLink, stepsBeingEdited, refresh, accept,
  pointOutAnswer, showFinished,
};
