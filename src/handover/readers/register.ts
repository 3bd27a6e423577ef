/** Reads a register, and notes every fault in it. */
import { Refusal } from "../../lib/errors.ts";
import { Fields, type Remarks } from "../../lib/fields.ts";
import { foldName } from "../../lib/names.ts";
import { asNumber } from "../../lib/numbers.ts";
import { holdsSecret, secretPaths } from "../../lib/secrets.ts";
import { nearest } from "../../lib/slips.ts";
import { onceForEach } from "../../lib/text.ts";
import { asMailAddress, Unreadable } from "../../lib/values.ts";
import {
  positionOf,
  PROVIDER,
  type Register,
  type System,
  USUAL_EXPORT_AGE_DAYS,
} from "../model/register.ts";
import { KEYS, TOP_VERDICT_KEYS } from "../model/schema.ts";
import { type Parties, partiesOf } from "./parties.ts";
import { asClientsPerson, type People, peopleIn } from "./people.ts";
import { onlyAsksProvider } from "./runbooks.ts";
import { defersToProvider } from "./statements.ts";
import { readSystem, type Surroundings } from "./system.ts";

const MAX_SYSTEMS = 100_000;

/** A guess at a misspelt name reads every name in the register, so only the first few get one. */
const MAX_GUESSES = 10;

function asDayCount(value: unknown): number | Unreadable {
  const days = asNumber(value);
  if (days instanceof Unreadable || (Number.isInteger(days) && days >= 0 && days <= 99_999)) {
    return days;
  }
  return new Unreadable("must be a whole number of days, from 0 to 99999");
}

/** The register as far as it can be read. Trust it only when `remarks` has no findings. */
export function readRegister(value: unknown, around: Surroundings): Register {
  const top = Fields.open(value, KEYS.register, "", "C02", around.remarks);
  const named = (key: string, what: string): string => {
    const name = top.text(key);
    if (!name) top.fault(key, `is missing or blank: give ${what}`, "C01");
    return name;
  };
  const register: Register = {
    client: named("client", "the name of the client's business"),
    provider: named("provider", "the name of the provider's business"),
    providerEmail: top.read("provider_email", asMailAddress) ?? "",
    providerPeople: top.texts("provider_people"),
    owner: {
      name: named("client_owner", "the name of the person whose answers count"),
      email: top.read("client_owner_email", asMailAddress) ?? "",
    },
    maxExportAgeDays: top.read("max_export_age_days", asDayCount) ?? USUAL_EXPORT_AGE_DAYS,
    maxDrillAgeDays: top.read("max_drill_age_days", asDayCount),
    reviewAfterDays: top.read("review_after_days", asDayCount) ?? 365,
    systems: [],
    positions: new Map(),
    ended: [],
  };
  top.refuseMisspellingsOf(TOP_VERDICT_KEYS);
  const listed = top.list("systems");
  if (listed.length === 0) top.fault("systems", "is missing or empty: list the systems", "C01");
  if (listed.length > MAX_SYSTEMS) {
    throw new Refusal(`${around.remarks.file} has more than the limit of 100,000 systems`, {
      hint: "check that it is the right file, or split it",
    });
  }
  readSystems(listed, register, partiesOf(register, top, around.remarks), around);
  // Any system may show who the provider's people are, so these wait until all are read.
  const people = peopleIn(register);
  markProvidersContacts(register, people, around.remarks);
  dropRequests(register, people);
  return register;
}

/** A job is not in the client's hands if its contact works for the provider. */
function markProvidersContacts(register: Register, people: People, { warnings }: Remarks): void {
  const marked = new Set<string>();
  for (const system of register.systems) {
    if (system.contact === PROVIDER || !people.isProvidersContact(system.contact)) continue;
    marked.add(system.contact);
    system.contact = PROVIDER;
  }
  for (const contact of marked) {
    warnings.push(
      `the contact "${contact}" is read as one of the people of ${register.provider}; for ` +
        `someone who works for the client, write "${asClientsPerson(contact, register)}"`,
    );
  }
}

/** Sets aside each method and runbook that only asks the provider. */
function dropRequests(register: Register, people: People): void {
  const onlyAsks = onceForEach((steps) => defersToProvider(steps, people));
  for (const system of register.systems) {
    for (const method of ["offSwitch", "exportHow"] as const) {
      if (!system[method] || !onlyAsks(system[method])) continue;
      system[method] = "";
      system.onlyAsks = method;
    }
  }
  for (const runbook of new Set(register.systems.map(({ runbook }) => runbook))) {
    if (runbook && !runbook.fault && onlyAsksProvider(runbook, people)) runbook.fault = "only_asks";
  }
}

function readSystems(
  listed: unknown[],
  register: Register,
  parties: Parties,
  around: Surroundings,
): void {
  const { systems, positions } = register;
  const needs: WrittenNeeds[] = [];
  listed.forEach((value, position) => {
    const fields = Fields.open(value, KEYS.system, `systems[${position}]`, "C02", around.remarks);
    const system = readSystem(fields, parties, around);
    const key = foldName(system.name);
    const namesake = positions.get(key);
    if (namesake !== undefined) {
      fields.fault(
        "name",
        `is also the name of systems[${namesake}]; give each system its own name`,
      );
    } else if (key) positions.set(key, position);
    systems.push(system);
    if (fields.exact("needs") !== undefined) needs.push({ system, fields });
  });
  readNeeds(needs, register);
}

/** A system whose `needs` are still to be read. They may name a system that is listed after it. */
interface WrittenNeeds {
  system: System;
  fields: Fields;
}

function readNeeds(written: WrittenNeeds[], register: Register): void {
  const names = register.systems.map(({ name }) => name);
  let unknownNames = 0;
  for (const { system, fields } of written) {
    const needed = new Set<number>();
    for (const [index, name] of fields.texts("needs").entries()) {
      const position = positionOf(name, register);
      if (position === undefined) {
        unknownNames++;
        const meant = unknownNames <= MAX_GUESSES && nearest(name, names);
        const advice = meant ? `did you mean "${meant}"?` : "add it, or correct the name";
        fields.fault(`needs[${index}]`, `"${name}" is not in the register; ${advice}`);
      } else if (register.systems[position].ended && !system.ended) {
        fields.fault(
          `needs[${index}]`,
          `"${name}" has ended, so a system that is still in use cannot list it in "needs"`,
        );
      } else if (register.systems[position] !== system) {
        needed.add(position);
      }
    }
    system.needs = [...needed];
  }
}

/** Adds C05 for each secret, and drops any other finding or warning that would repeat a secret. */
export function noteSecrets(
  value: unknown,
  register: Register,
  remarks: Remarks,
): void {
  const places = secretPaths(value);
  for (const runbook of new Set(register.systems.map(({ runbook }) => runbook))) {
    if (!runbook || !holdsSecret(runbook.text)) continue;
    runbook.text.split("\n").forEach((line, at) => {
      if (holdsSecret(line)) places.push(`${runbook.path}, line ${at + 1}`);
    });
  }
  if (places.length === 0) return;
  const message =
    "holds what looks like a secret: remove it, change the secret itself, and write only where it is kept";
  remarks.warnings = remarks.warnings.filter((warning) => !holdsSecret(warning));
  remarks.findings = [
    ...remarks.findings.filter(({ message }) => !holdsSecret(message)),
    ...places.map((path) => ({ code: "C05", path: path || remarks.file, message })),
  ];
}
