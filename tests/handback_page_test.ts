/** Working through the page in a real browser. */
import assert from "node:assert/strict";
import { browserTest } from "./support/browser.ts";
import { input, merged, newDesk, step, taskOf, until } from "./support/handback.ts";

const required = true;
const INPUTS = [
  input("name", "text", { required }),
  input("notes", "textarea"),
  input("size", "select", { options: ["Small", "Large"] }),
  input("urgent", "checkbox"),
  input("teams", "multiselect", { options: ["Desk", "Accounts", "Support"] }),
];
const FILLED = {
  name: "Zoë",
  notes: "one\ntwo",
  size: "Large",
  urgent: true,
  teams: ["Desk", "Support"],
};
const PATHS = [
  { id: "keep", label: "Keep it" },
  {
    id: "undo",
    label: "Undo it",
    outcome: "rolled back",
    commands: ["undo --now"],
    confirms: [{ id: "back", label: "It is back", required }],
  },
];
const TASK = taskOf(
  step("form", { inputs: INPUTS }),
  step("ship", { requires: ["form"], paths: PATHS, note: "Why it matters" }),
  step("tell"),
  step("wait"),
);

async function fill(page, selector, text) {
  await page.click(selector);
  await page.type(text);
}

browserTest("a person fills each kind of input, asks, switches path and finishes", async (page) => {
  await using desk = await newDesk();
  const session = await desk.start(TASK);
  await page.open(session.url);
  await page.waitForText("0 of 4 closed");
  assert.doesNotMatch(await page.text("#step-2"), /Keep it/, "a locked step starts folded");

  await page.click("#step-1 .complete");
  assert.match(await page.text("#step-1-input-name-error"), /Fill this in/);
  await page.type("Zoë");
  await until(async () => (await session.state("form")).inputs.name === "Zoë");
  assert.equal((await session.state("form")).status, "pending");
  await fill(page, "#step-1-input-notes", "one\ntwo");
  await page.press("Tab", "L");
  for (const id of ["urgent", "teams-2", "teams-0"]) await page.click(`#step-1-input-${id}`);
  await page.click("#step-1 .box");
  await page.waitForText("Keep it", "#step-2");
  assert.doesNotMatch(await page.text("#step-1"), /The name/, "closing folds");

  const waiting = desk.handback("wait", session.id);
  await page.waitForText("Waiting for you to finish");
  await page.click("#step-2 .ask-toggle");
  await page.type("Is it safe?");
  assert.doesNotMatch(await page.text(), /\bagent\b/i, "a person may have no agent");
  await page.click("#step-2 .ask button");
  const { question } = (await waiting).json();
  await desk.handback("answer", session.id, question.id, "No: undo it.");
  await page.waitForText("No: undo it.", "#step-2 .thread");

  await page.click("#step-2 .note button");
  await page.click("#step-2 .choice.warn");
  assert.match(await page.text("#step-2"), /Why it matters[^]*undo --now/);
  await page.send("Browser.grantPermissions", {
    permissions: ["clipboardReadWrite", "clipboardSanitizedWrite"],
  });
  await page.click("#step-2 .command button");
  await page.waitForText("Copied", "#step-2");
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), "undo --now");
  await page.click("#step-2-input-back");
  await page.click("#step-2 .complete");
  await page.waitForText("rolled back", "#step-2 .tags");
  await page.waitFor("document.activeElement.closest('#step-3') !== null");

  assert.deepEqual(page.errors, []);
  await page.click("#finish-completed");
  await page.waitForText("2 steps still open", "footer .error");
  for (const id of ["tell", "wait"]) await session.post(id, { status: "skipped" });
  await page.waitForText("4 of 4 closed");
  await page.click("#finish-completed");
  await page.waitForText("Finished", "footer");
  const { outcome, steps } = (await desk.handback("wait", session.id)).json();
  assert.deepEqual([outcome, steps[0].inputs, steps[1].outcome], [
    "completed",
    FILLED,
    "rolled back",
  ]);
  assert.deepEqual(page.requests.filter((url) => !url.startsWith(new URL(session.url).origin)), []);
});

browserTest("the whole task can be done by keyboard alone", async (page) => {
  await using desk = await newDesk();
  const session = await desk.start(TASK);
  await page.open(session.url);
  await page.waitForText("0 of 4 closed");
  const hasFocus = (selector) => document.activeElement.matches(selector);
  const isFocusInView = () => {
    const { x, y, width, height } = document.activeElement.getBoundingClientRect();
    return document.activeElement.contains(
      document.elementFromPoint(x + width / 2, y + height / 2),
    );
  };
  const tabTo = async (selector, key = "Tab") => {
    for (let presses = 0; !await page.evaluate(hasFocus, selector); presses++) {
      assert.ok(presses < 20, `Tab never reaches ${selector}`);
      await page.press(key);
      assert.ok(
        await page.evaluate(isFocusInView),
        `the focus is hidden on the way to ${selector}`,
      );
    }
  };

  await page.viewport(390, 600);
  await tabTo("#step-1-input-name");
  await page.press(..."Zoë", "Tab", ..."one", "Enter", ..."two", "Tab", "L");
  await page.press("Tab", "Space", "Tab", "Space", "Tab", "Tab", "Space", "Tab", "Enter");
  await page.waitFor(hasFocus, "#step-2 .fold");

  await tabTo("#step-2 [type=radio]");
  await page.press("ArrowRight");
  await tabTo("#step-2-input-back");
  await page.press("Space");
  await tabTo("#step-2 .ask-toggle");
  await page.press("Enter", ..."Sure?", "Control+Enter");
  await page.waitFor(hasFocus, "#step-2 .ask-toggle");
  await tabTo("#step-2 .box", "Shift+Tab");
  await page.press("Space");
  await page.waitFor(hasFocus, "#step-3 .fold");

  await page.press("Tab", "Enter", "Escape");
  assert.ok(await page.evaluate(hasFocus, "#step-3 .more > button"));
  await page.press("Enter", "ArrowDown", "Enter");
  await page.waitFor(hasFocus, "#step-4 .fold");
  await page.press("Tab", "Enter", "End", "Enter", ..."No key", "Tab", "Enter");
  await page.waitFor(hasFocus, "#finish-title");
  await page.press("Tab", ..."Stuck");
  await tabTo("#finish-incomplete");
  await page.press("Enter");

  await page.waitForText("Handed back incomplete");
  assert.match(await page.text("footer"), /2 done, 1 skipped, 1 blocked\./);
  const { reason, steps } = (await desk.handback("wait", session.id)).json();
  assert.deepEqual(steps.map(({ outcome }) => outcome), [
    "done",
    "rolled back",
    "skipped",
    "blocked",
  ]);
  assert.equal(steps[3].reason, "No key");
  assert.deepEqual([reason, steps[0].inputs, steps[1].questions[0].text], [
    "Stuck",
    FILLED,
    "Sure?",
  ]);
});

browserTest("checks are watched, checked now, overridden and verified by hand", async (page) => {
  await using desk = await newDesk();
  for (const number of [1, 2]) await desk.pull(number, { state: "OPEN" });
  await desk.pull(3, "exit 4");
  const session = await desk.start(
    taskOf(
      step("a", { checks: [merged(1)], autoCompleteWhen: "checks_pass" }),
      step("b", { checks: [merged(2)] }),
      step("c", { checks: [merged(3)] }),
    ),
  );
  await page.open(session.url);
  await page.waitForText("Not yet: still open", "#step-1");
  await desk.pull(1, { state: "MERGED" });
  await page.click("#step-1 .recheck button");
  await page.waitForText("1 of 3 closed");

  await page.click("#step-2 .complete");
  await page.click("#step-2 .override button");
  await page.waitForText("Give a reason", "#step-2 .override");
  await page.type("Merged by hand");
  await page.click("#step-2 .override button");
  await page.waitFor("document.activeElement.closest('#step-3') !== null");

  await page.waitForText("not logged in", "#step-3");
  await page.click("#step-3 .checks input");
  await page.click("#step-3 .complete");
  await page.waitForText("3 of 3 closed");
  assert.match(await page.text("#steps"), /Check overridden[^]*Checked by hand/);
  await page.click("#step-2 .fold");
  assert.match(await page.text("#step-2"), /Not passed: still open[^]*Merged by hand/);
  const { steps } = await session.finish("completed");
  assert.deepEqual([steps[1].override, steps[2].inputs], ["Merged by hand", { pr3: true }]);
  assert.deepEqual(page.errors, []);
});

browserTest("an answer that arrives out of sight is pointed out", async (page) => {
  await using desk = await newDesk();
  const session = await desk.start(taskOf(step("a"), step("b"), step("c")));
  const answer = async (id, answer) => {
    const { json } = await session.api("POST", `steps/${id}/questions`, { text: "Why?" });
    await session.api("POST", `agent/questions/${json.question.id}/answer`, { answer });
  };
  await page.open(session.url);
  await page.click("#step-2 .fold");
  await answer("a", "In plain sight.");
  await page.waitForText("an answer in step 1", "#announcer");
  assert.match(await page.text("#progress"), /Next: Do a/);

  await answer("b", "Folded away.");
  await page.waitForText("New answer in step 2", "#progress");
  assert.match(await page.text("#progress"), /Next: Do a/);
  await page.click("#progress .news");
  assert.match(await page.evaluate("document.activeElement.innerText"), /^You[^]*Folded away\.$/);
  assert.doesNotMatch(await page.text("#progress"), /answered/);
});

browserTest("a double click decides one step, and the box reopens it", async (page) => {
  await using desk = await newDesk();
  const session = await desk.start(taskOf(step("a"), step("b")));
  await page.open(session.url);
  await page.click("#step-1 .complete");
  await page.waitForText("1 of 2 closed");
  await page.evaluate(() =>
    document.querySelector("#step-2 .complete").dispatchEvent(
      new MouseEvent("click", { detail: 2, bubbles: true }),
    )
  );
  await page.click("#step-1 .box");
  await page.waitForText("Step 1 reopened.", "#announcer");
  assert.deepEqual((await session.finish()).steps.map(({ status }) => status), [
    "pending",
    "pending",
  ]);
});

browserTest("settings are remembered, and the page can close itself", async (page) => {
  await using desk = await newDesk();
  const session = await desk.start(TASK);
  await page.open(session.url);
  await page.click("#settings");
  for (const id of ["theme-dark", "auto-close", "floating"]) await page.click(`#${id}`);
  await until(() => desk.has("config/settings.json"));
  await page.press("Tab", "End");
  await fill(page, "#link-app-path", "/Apps/Mine.app");
  // The reply to another change must not wipe what is being typed.
  await page.evaluate(() =>
    new Promise((redrawn) => {
      const dialog = document.querySelector("dialog");
      dialog.dataset.stale = "";
      new MutationObserver(() => redrawn()).observe(dialog, { attributeFilter: ["data-stale"] });
      document.querySelector("#floating").dispatchEvent(new Event("change"));
    })
  );
  await page.press("Enter");
  await until(async () => (await desk.readJson("config/settings.json")).openLinksApp);
  assert.deepEqual(await desk.readJson("config/settings.json"), {
    floating: true,
    openLinksApp: "/Apps/Mine.app",
  });

  await page.open(session.url);
  await page.waitForText("0 of 4 closed");
  const remembered =
    "[getComputedStyle(document.body).colorScheme, localStorage['handback-theme'], document.cookie]";
  assert.deepEqual(await page.evaluate(remembered), ["dark", "dark", "handback_auto_close=1"]);
  await page.evaluate("window.glimpse = { close() { window.wasClosed = true; } }");
  await page.click("#finish-cancelled");
  await page.waitFor("window.wasClosed");
  assert.equal((await session.stored()).outcome, "cancelled");
});
