/** Calls a session's server, and starts it again if it has died. */
import { Refusal } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { tell } from "../../lib/terminal.ts";
import type { Session } from "../model/session.ts";
import { sleep, TIMING, within } from "../model/timing.ts";
import { newsForAgent } from "../rules/result.ts";
import { killGroup, launch, selfCommand } from "./processes.ts";
import { hasServer, homeFolder, openLock, readSession } from "./sessions.ts";

export async function launchServer(toolUrl: string, id: string, port?: number): Promise<void> {
  const child = launch(selfCommand(toolUrl, "--serve", id, ...port ? [String(port)] : []), {
    stdout: "piped",
    stderr: "piped",
  });
  const greeting = await within(TIMING.startMs, child.stdout.getReader().read());
  if (greeting?.value) return child.unref();
  killGroup(child);
  const cause = (await new Response(child.stderr).text()).split("\n")[0] ||
    "it did not answer in time";
  const hint = cause.startsWith("cannot listen")
    ? "choose another --port, or leave it out"
    : `check that ${homeFolder()} has free space and may be written to, then try again`;
  throw new Refusal(`the server did not start: ${cause}`, { hint });
}

function request(
  { port, token }: Session,
  method: string,
  path: string,
  body?: JsonObject,
  timeoutMs = 20_000,
): Promise<Response> {
  // Deno would otherwise send this, token and all, to the proxy that HTTP_PROXY names.
  const exempt = Deno.env.get("NO_PROXY") ?? Deno.env.get("no_proxy") ?? "";
  if (!exempt.split(",").includes("127.0.0.1")) {
    Deno.env.set("NO_PROXY", exempt ? `${exempt},127.0.0.1` : "127.0.0.1");
  }
  return fetch(`http://127.0.0.1:${port}/api/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.timeout(timeoutMs),
  });
}

/** A server that 0.1.10 started holds no lock, so it has to be asked. */
async function hasOldServer(session: Session): Promise<boolean> {
  if (session.version !== undefined || !session.port) return false;
  const response = await request(session, "GET", "result", undefined, 2000).catch(() => undefined);
  return response?.status === 204;
}

/** Reads a session, first reviving its server if it is active and has none. */
export async function reachServer(toolUrl: string, id: string): Promise<Session> {
  const session = readSession(id);
  if (session.status === "finished" || await hasOldServer(session)) return session;
  using lock = openLock(id, "reviver");
  await lock.lock(true);
  if (!hasServer(id)) await launchServer(toolUrl, id);
  const served = readSession(id);
  if (served.port !== session.port) warnOfMove(served);
  return served;
}

/** A browser keeps unsaved text for each port apart, so a page on the new port cannot see it. */
export function warnOfMove({ id, port, earlierPort }: Session): void {
  if (earlierPort === undefined) return;
  tell([
    `warning: port ${earlierPort} was taken, so the page has moved to port ${port}.`,
    "A tab at the old address cannot reconnect. Copy any unsaved text from it before closing it,",
    `and paste it into the new page, whose address the command \`open ${id}\` prints.`,
  ]);
}

function requireActive({ id, status, outcome }: Session): void {
  if (status === "active") return;
  throw new Refusal(`session ${id} has finished (${outcome})`, {
    hint: "to print its result, run",
    run: ["wait"],
  });
}

/** Makes one request, and restarts the server if it has died. Returns undefined for a 204. */
export async function callServer(
  toolUrl: string,
  id: string,
  method: string,
  path: string,
  body?: JsonObject,
): Promise<unknown> {
  // Tries are counted instead of seconds, so that the call survives a laptop going to sleep.
  for (let triesLeft = 50; triesLeft > 0; triesLeft--) {
    const session = await reachServer(toolUrl, id);
    requireActive(session);
    try {
      const response = await request(session, method, path, body);
      const reply = response.status === 204 ? undefined : await response.json();
      if (response.ok) return reply;
      // A 401 means that another session's server has taken the port, so the call is tried again.
      if (response.status !== 401) {
        throw new Refusal(reply.error, {
          hint: "nothing was changed. To see the session, run",
          run: ["status"],
        });
      }
    } catch (error) {
      if (error instanceof Refusal || error instanceof Deno.errors.NotCapable) throw error;
      // A time-out means that the server is stuck. It costs half of the tries, so two end the call.
      if (error instanceof DOMException) triesLeft -= 25;
    }
    await sleep(100);
  }
  throw new Refusal(`the server of session ${id} does not answer`, {
    hint: 'end the server\'s process, then try again. To see its number, under "pid", run',
    run: ["status"],
  });
}

/** The news is read from the session's file. The server only signals that there is some. */
export async function waitForNews(toolUrl: string, id: string): Promise<JsonObject> {
  while (true) {
    const news = newsForAgent(readSession(id));
    if (news) return news;
    const session = await reachServer(toolUrl, id);
    if (session.status === "active") await waitForSignal(session);
  }
}

/** Tells the server that the agent is waiting, until it has news or cannot be reached. */
async function waitForSignal(session: Session): Promise<void> {
  try {
    let response: Response;
    do {
      response = await request(session, "POST", "agent/waiting?hold");
    } while (response.status === 204);
    await response.body?.cancel();
    // A server that 0.1.10 started replies at once, so pause before asking it again.
    if (!response.ok || session.version === undefined) await sleep(TIMING.holdMs);
  } catch (error) {
    if (error instanceof Deno.errors.NotCapable) throw error;
    await sleep(100);
  }
}
