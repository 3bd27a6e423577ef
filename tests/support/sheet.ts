/** Shortcuts for the tests of the owner's sheet. */
import assert from "node:assert/strict";
import { emptyFolder } from "./folder.ts";
import { handover, REGISTER, sheet } from "./handover.ts";

export const DENTAL_DAY = ["--today", "2027-01-04"];

/** Maple Dental's 18 systems, imported, with a first sheet. */
export async function dentalSheet() {
  const folder = await emptyFolder();
  await folder.copyIn("tests/cases/dental/systems.csv", "systems.csv");
  const run = await folder.run(
    "import_register.ts",
    REGISTER,
    "systems.csv",
    ...["--client", "Maple Dental", "--provider", "Northlight", "--owner", "Priya Raman"],
    ...["--provider-email", "sam+kit@northlight.example", ...DENTAL_DAY],
  );
  assert.equal(run.code, 0, run.stdout + run.stderr);
  await sheet(folder, ...DENTAL_DAY);
  return folder;
}

export async function openSheet(page, folder) {
  await page.viewport(390, 844);
  await page.open(folder.path("out/decisions.html"));
}

/** A selector for the card of the system with this name. */
export function cardOf(page, name) {
  return page.evaluate((name) => {
    const title = [...document.querySelectorAll(".name")].find((it) => it.textContent === name);
    return `#${title.closest("section").id}`;
  }, name);
}

/** Taps one of a card's own choices. */
export async function choose(page, name, label) {
  const card = await cardOf(page, name);
  const at = (await choicesOn(page, name)).indexOf(label);
  assert.ok(at >= 0, `${name} does not offer "${label}"`);
  await page.click(`${card} .choices label:has([value="${at}"])`);
}

export async function choicesOn(page, name) {
  return await page.evaluate(
    (card) => [...document.querySelectorAll(`${card} .choices b`)].map((it) => it.textContent),
    await cardOf(page, name),
  );
}

export const chooseItem = (page, n, word) => page.click(`label:has([name=n${n}][value=${word}])`);

export const mailLinkOf = (page) => page.evaluate(() => document.querySelector("#mail").href);

export const bodyOf = (link) => new URL(link).searchParams.get("body");

/** What `parse` makes of a mail. */
export async function parsed(folder, mail) {
  await folder.write("mail.txt", mail);
  const run = await handover(folder, "parse", "out/pending.json", "--email", "mail.txt", "--json");
  return run.json();
}

/** The answers that the page's mail would give. */
export async function sentBy(page, folder) {
  // After a reload on a busy machine, the stored picks may reach the page a moment late.
  await page.waitFor(() => document.querySelector("#mail").href.startsWith("mailto:"));
  const reply = await parsed(folder, bodyOf(await mailLinkOf(page)));
  assert.equal(reply.ok, true, JSON.stringify(reply));
  assert.deepEqual(reply.not_read, []);
  return reply.given;
}
