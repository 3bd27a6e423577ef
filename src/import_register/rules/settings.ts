/** Merges the register's top level, and requires the names of both sides. */
import { isBlank } from "../../lib/blanks.ts";
import { Refusal } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import { textAt, textOf, textsIn, valueIn } from "../model/register.ts";
import { quoted } from "../model/secrets.ts";
import type { Names } from "../model/sides.ts";
import { type MergeRule, mergeValues } from "./values.ts";

/**
 * Takes the top level from the flags and from --to-csv files. It refuses another client's names.
 */
export function mergeSettings(
  register: JsonObject,
  offers: [from: string, settings: JsonObject][],
  rule: MergeRule,
): void {
  const offered: JsonObject = Object.create(null);
  for (const [from, settings] of offers) {
    for (const key of ["client", "provider"]) {
      const ours = [textAt(register, [key]), textOf(offered[key])].find((name) => !isBlank(name));
      const theirs = textOf(settings[key]);
      if (ours === undefined || theirs === "" || foldName(ours) === foldName(theirs)) continue;
      throw new Refusal(`${from} names the ${key} ${quoted(theirs)}, not ${quoted(ours)}`, {
        hint: "check that this is the right register; to change a name, edit the register",
      });
    }
    for (const key in settings) if (key !== "systems") offered[key] ??= settings[key];
  }
  mergeValues(register, offered, rule);
  // `mergeValues` passes over empty values, but those that --to-csv wrote must come back too.
  for (const key in offered) if (valueIn(register, key) === undefined) register[key] = offered[key];
}

/** A name that the register does not have yet is empty. */
export function namesOf(register: JsonObject): Names {
  const setting = (key: string): string => {
    const text = textAt(register, [key]).trim();
    return isBlank(text) ? "" : text;
  };
  return {
    client: setting("client"),
    provider: setting("provider"),
    owner: setting("client_owner"),
    ownerEmail: setting("client_owner_email"),
    providerEmail: setting("provider_email"),
    providerPeople: textsIn(register, "provider_people"),
  };
}

/** Which of the three required names are still empty. Each is also the name of its flag. */
export function missingNames(names: Names): string[] {
  return (["client", "provider", "owner"] as const).filter((who) => names[who] === "");
}

export function requireNames(register: JsonObject, path: string): Names {
  const names = namesOf(register);
  const { client, provider, owner } = names;
  const missing = missingNames(names);
  if (missing.length > 0) {
    throw new Refusal(`${path} does not yet name its ${missing.join(", ")}`, {
      hint: `add ${missing.map((who) => `--${who} "NAME"`).join(" ")}`,
    });
  }
  if ([client, owner].some((name) => foldName(name) === foldName(provider))) {
    throw new Refusal("the provider has the same name as the client or its owner", {
      hint: "give each side its own name, or nobody can tell which side owns an account",
    });
  }
  return names;
}
