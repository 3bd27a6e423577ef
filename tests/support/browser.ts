/**
 * Drives headless Chromium over a bare DevTools WebSocket.
 *
 *     browserTest("the sheet fits a phone", async (page) => {
 *       await page.viewport(390);
 *       await page.open(folder.path("out/sheet.html"));
 *       assert.equal(await page.overflowsSideways(), false);
 *       assert.deepEqual(page.errors, []);
 *     });
 *
 * Clicks and keys are real input events, so a covered or unreachable control fails as it would for
 * a person. The browser can resolve no name but localhost: a page that tries to load something
 * from elsewhere shows in `requests` and reaches nothing.
 */
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

const PROGRAM_NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome", "chrome.exe"];
const PATIENCE_MS = 30_000;

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-dev-shm-usage",
  "--hide-scrollbars",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
  "--remote-debugging-port=0",
];

/** Chromium acts on the Windows key code on every platform. */
const KEY_CODES: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  Space: 32,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Delete: 46,
};
const KEY_TEXT: Record<string, string> = { Enter: "\r", Space: " " };
const MODIFIER_BITS: Record<string, number> = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };

/** DevTools messages, and values that come back from the page, have whatever shape was asked for. */
type Loose = ReturnType<typeof JSON.parse>;

/** An expression, or a function that is sent as source and so cannot use the test's variables. */
type Script = string | ((...args: Loose[]) => unknown);

/** The `CHROME` variable, or else the first Chromium on PATH. */
export function findBrowser(): string | undefined {
  const chosen = Deno.env.get("CHROME");
  if (chosen) return chosen;
  const folders = (Deno.env.get("PATH") ?? "").split(delimiter);
  return PROGRAM_NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(isFile);
}

function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}

/** A test with a fresh browser. Without one it is skipped with a warning, or fails if CI is set. */
export function browserTest(
  name: string,
  body: (page: Page, t: Deno.TestContext) => Promise<void>,
): void {
  const skip = !findBrowser() && !Deno.env.get("CI");
  if (skip) console.warn(`SKIPPED, no browser (install chromium or set CHROME): ${name}`);
  Deno.test({
    name,
    ignore: skip,
    async fn(t) {
      await using page = await launchBrowser();
      await body(page, t);
    },
  });
}

/** Starts a browser with one blank page, 1100 by 900 and light. Hold it with `await using`. */
export async function launchBrowser(): Promise<Page> {
  const program = findBrowser();
  if (!program) throw new Error("no browser found: install chromium, or set CHROME to its path");
  const profile = await Deno.makeTempDir({ prefix: "browser-" });
  const asRoot = Deno.uid() === 0 ? ["--no-sandbox"] : [];
  const child = new Deno.Command(program, {
    args: [...FLAGS, ...asRoot, `--user-data-dir=${profile}`, "about:blank"],
    stdin: "null",
    stdout: "null",
    stderr: "piped",
    detached: true,
  }).spawn();
  const stop = async (): Promise<void> => {
    try {
      // The whole group, or renderers go on writing to the profile while it is being removed.
      Deno.kill(Deno.build.os === "windows" ? child.pid : -child.pid, "SIGKILL");
    } catch { /* It has already gone. */ }
    await child.status;
    await Deno.remove(profile, { recursive: true }).catch(() => {});
  };
  try {
    const page = new Page(await connect(await readAddress(child.stderr)), stop);
    await page.attach();
    return page;
  } catch (error) {
    await stop();
    throw error;
  }
}

async function readAddress(stderr: ReadableStream<Uint8Array>): Promise<string> {
  let said = "";
  for await (const chunk of stderr) {
    said += new TextDecoder().decode(chunk);
    const address = said.match(/DevTools listening on (ws:\S+)\s/)?.[1];
    if (address) return address;
  }
  throw new Error(`the browser did not start:\n${said}`);
}

function connect(address: string): Promise<WebSocket> {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(address);
    socket.onopen = () => resolve(socket);
    socket.onerror = () => reject(new Error(`cannot connect to ${address}`));
  });
}

function inTime<T>(what: string, promise: Promise<T>): Promise<T> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new Error(`timed out: ${what}`)), PATIENCE_MS);
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

export class Page {
  /** The URL of every request the page has made, itself included. */
  readonly requests: string[] = [];
  /** Uncaught exceptions, `console.error`, failed loads, policy violations and `alert` boxes. */
  readonly errors: string[] = [];

  #socket: WebSocket;
  #stop: () => Promise<void>;
  #sessionId?: string;
  #targetId?: string;
  #nextId = 1;
  #replies = new Map<number, (message: Loose) => void>();
  #loaded = (): void => {};
  #media = { scheme: "light", print: false };

  constructor(socket: WebSocket, stop: () => Promise<void>) {
    this.#socket = socket;
    this.#stop = stop;
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
  }

  async attach(): Promise<void> {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    const attached = await this.send("Target.attachToTarget", { targetId, flatten: true });
    this.#targetId = targetId;
    this.#sessionId = attached.sessionId;
    this.#targetId = targetId;
    await Promise.all([
      ...["Page", "Runtime", "Network", "Log"].map((domain) => this.send(`${domain}.enable`)),
      this.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
      this.viewport(1100),
      this.emulate({}),
    ]);
  }

  /** Another tab of the same browser, with the same storage. Disposing of it closes the tab. */
  async newTab(): Promise<Page> {
    const close = (): Promise<void> => this.send("Target.closeTarget", { targetId: tab.#targetId });
    const tab: Page = new Page(await connect(this.#socket.url), close);
    await tab.attach();
    return tab;
  }

  /** Any DevTools command, for what the methods below do not cover. */
  async send(method: string, params: object = {}): Promise<Loose> {
    const id = this.#nextId++;
    const reply = new Promise<Loose>((resolve) => this.#replies.set(id, resolve));
    this.#socket.send(JSON.stringify({ id, method, params, sessionId: this.#sessionId }));
    const { result, error } = await inTime(method, reply);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  #receive(message: Loose): void {
    const { id, method, params } = message;
    this.#replies.get(id)?.(message);
    this.#replies.delete(id);
    if (method === "Page.loadEventFired") this.#loaded();
    if (method === "Network.requestWillBeSent") this.requests.push(params.request.url);
    if (method === "Runtime.exceptionThrown") {
      const { exception, text } = params.exceptionDetails;
      this.errors.push(exception?.description ?? text);
    }
    if (method === "Runtime.consoleAPICalled" && params.type === "error") {
      this.errors.push(params.args.map((arg: Loose) => arg.value ?? arg.description).join(" "));
    }
    if (method === "Log.entryAdded" && params.entry.level === "error") {
      this.errors.push(params.entry.text);
    }
    if (method === "Page.javascriptDialogOpening") {
      if (params.type !== "beforeunload") this.errors.push(`${params.type}: ${params.message}`);
      this.send("Page.handleJavaScriptDialog", { accept: true }).catch(() => {});
    }
  }

  /** Opens a URL or a file's path, and waits until it has loaded. */
  async open(target: string): Promise<void> {
    const url = /^[a-z]{2,}:/.test(target) ? target : pathToFileURL(target).href;
    const loaded = new Promise<void>((resolve) => this.#loaded = resolve);
    const { errorText, loaderId } = await this.send("Page.navigate", { url });
    if (errorText) throw new Error(`cannot open ${url}: ${errorText}`);
    // A jump within the same document has no loader, and no load event.
    if (loaderId) await inTime(`loading ${url}`, loaded);
  }

  async reload(): Promise<void> {
    const loaded = new Promise<void>((resolve) => this.#loaded = resolve);
    await this.send("Page.reload");
    await inTime("reloading", loaded);
  }

  /** Closes the tab, and goes on in a new one of the same browser. */
  async replaceTab(): Promise<void> {
    this.#sessionId = undefined;
    await this.send("Target.closeTarget", { targetId: this.#targetId });
    await this.attach();
  }

  /** Runs a script in the page, even with the page's own scripts off. Values travel as JSON. */
  async evaluate(script: Script, ...args: unknown[]): Promise<Loose> {
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
      expression: typeof script === "string" ? script : `(${script})(...${JSON.stringify(args)})`,
      awaitPromise: true,
      returnByValue: true,
    });
    if (!exceptionDetails) return result.value;
    throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
  }

  /** Evaluates until the value is truthy, and returns it. */
  async waitFor(script: Script, ...args: unknown[]): Promise<Loose> {
    const deadline = performance.now() + PATIENCE_MS;
    while (performance.now() < deadline) {
      const value = await this.evaluate(script, ...args);
      if (value) return value;
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
    throw new Error(`never came true: ${script} ${args.length ? JSON.stringify(args) : ""}`);
  }

  /** The visible text of the first match. */
  text(selector = "body"): Promise<string> {
    return this.evaluate(`document.querySelector(${JSON.stringify(selector)}).innerText`);
  }

  async waitForText(text: string, selector = "body"): Promise<void> {
    const [within, words] = [JSON.stringify(selector), JSON.stringify(text)];
    await this.waitFor(`document.querySelector(${within})?.innerText.includes(${words})`);
  }

  overflowsSideways(): Promise<boolean> {
    return this.evaluate(
      "(({ scrollWidth: a, clientWidth: b }) => a > b)(document.documentElement)",
    );
  }

  /** Waits until the first match can be seen and is not covered, then clicks its middle. */
  async click(selector: string): Promise<void> {
    // The page may scroll between the aim and the press. Such a click is swallowed, and made again.
    do await this.aimAndClick(selector); while (
      await this.evaluate(() => globalThis.lastClick?.end() === "missed").catch(() => false)
    );
  }

  private async aimAndClick(selector: string): Promise<void> {
    const point = await this.waitFor(`(() => {
      const element = document.querySelector(${JSON.stringify(selector)});
      if (!element?.checkVisibility()) return;
      element.scrollIntoView({ block: "center", behavior: "instant" });
      const box = element.getClientRects()[0];
      const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
      if (!element.contains(document.elementFromPoint(x, y))) return;
      globalThis.lastClick = (${watchClick})(${JSON.stringify(selector)});
      return { x, y };
    })()`);
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", {
        type,
        ...point,
        button: "left",
        clickCount: 1,
      });
    }
  }

  /** Picks these files in the first match, which is a file input. */
  async setFiles(selector: string, files: string[]): Promise<void> {
    const expression = `document.querySelector(${JSON.stringify(selector)})`;
    const { result } = await this.send("Runtime.evaluate", { expression });
    await this.send("DOM.setFileInputFiles", { objectId: result.objectId, files });
  }

  /** Types into whatever has the focus. */
  async type(text: string): Promise<void> {
    await this.send("Input.insertText", { text });
  }

  /** Presses each key in turn: `press("Tab", "Shift+Tab", "Space", "Control+a", "x")`. */
  async press(...chords: string[]): Promise<void> {
    for (const chord of chords) {
      const held = chord.split(/\+(?=.)/);
      const name = held.pop()!;
      const modifiers = held.reduce((bits, modifier) => bits | MODIFIER_BITS[modifier], 0);
      const key = {
        key: name === "Space" ? " " : name,
        windowsVirtualKeyCode: KEY_CODES[name] ?? name.toUpperCase().charCodeAt(0),
        modifiers,
      };
      const isShortcut = (modifiers & ~MODIFIER_BITS.Shift) !== 0;
      const text = isShortcut ? undefined : name.length === 1 ? name : KEY_TEXT[name];
      const down = text ? "keyDown" : "rawKeyDown";
      await this.send("Input.dispatchKeyEvent", { type: down, text, ...key });
      await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...key });
    }
  }

  async viewport(width: number, height = 900): Promise<void> {
    const metrics = { width, height, deviceScaleFactor: 1, mobile: false };
    await this.send("Emulation.setDeviceMetricsOverride", metrics);
  }

  /** Sets the system's colour scheme, or print styles. What is not named stays as it was. */
  async emulate(media: { scheme?: "light" | "dark"; print?: boolean }): Promise<void> {
    const { scheme, print } = Object.assign(this.#media, media);
    await this.send("Emulation.setEmulatedMedia", {
      media: print ? "print" : "",
      features: [{ name: "prefers-color-scheme", value: scheme }],
    });
  }

  /** Call it before `open`. */
  async scripts(on: boolean): Promise<void> {
    await this.send("Emulation.setScriptExecutionDisabled", { value: !on });
  }

  /** Saves a PNG of the whole page, or with `fullPage: false` of what is in the window. */
  async screenshot(path: string, { fullPage = true } = {}): Promise<void> {
    const { cssContentSize } = await this.send("Page.getLayoutMetrics");
    const whole = { captureBeyondViewport: true, clip: { ...cssContentSize, scale: 1 } };
    const { data } = await this.send("Page.captureScreenshot", fullPage ? whole : {});
    await Deno.writeFile(path, Uint8Array.fromBase64(data));
  }

  /** Prints to a PDF file: A4, unless the page sets its own size. */
  async pdf(path: string): Promise<void> {
    const paper = { paperWidth: 8.27, paperHeight: 11.69, preferCSSPageSize: true };
    const { data } = await this.send("Page.printToPDF", paper);
    await Deno.writeFile(path, Uint8Array.fromBase64(data));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const isOpen = this.#socket.readyState !== WebSocket.CLOSED;
    const closed = isOpen && new Promise((resolve) => this.#socket.onclose = resolve);
    this.#socket.close();
    await this.#stop();
    await closed;
  }
}

/** Runs in the page. If the next press is beside its aim, the page does not get that click. */
function watchClick(selector: string): { end(): string } {
  const stop = new AbortController();
  let outcome = "";
  for (const type of ["mousedown", "mouseup", "click"]) {
    addEventListener(type, (event) => {
      outcome ||= event.target.closest(selector) ? "hit" : "missed";
      if (outcome === "hit") return;
      event.preventDefault();
      event.stopImmediatePropagation();
    }, { capture: true, signal: stop.signal });
  }
  return { end: () => (stop.abort(), outcome) };
}
