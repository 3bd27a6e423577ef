/** Opens the register, with the settings that the command gives it. */
import type { Call } from "../../lib/cli.ts";
import { Refusal } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { asMailAddress, Unreadable } from "../../lib/values.ts";
import { loadRegister } from "../io/files.ts";
import type { Report } from "../model/report.ts";
import type { Options, Source } from "../model/sources.ts";
import { mergeSettings } from "../rules/settings.ts";
import { registerRule } from "../rules/values.ts";

/** The key of the register that each flag gives. */
export const SETTING_FLAGS = {
  "client": "client",
  "provider": "provider",
  "owner": "client_owner",
  "owner-email": "client_owner_email",
  "provider-email": "provider_email",
  "max-export-age-days": "max_export_age_days",
  "max-drill-age-days": "max_drill_age_days",
  "review-after-days": "review_after_days",
};

function settingOf(call: Call, flag: string): string | number {
  const text = call.value(flag)?.trim() ?? "";
  if (flag.endsWith("-days")) {
    if (/^\d{1,5}$/.test(text)) return Number(text);
    throw new Refusal(`--${flag} must be a whole number of days, from 0 to 99999`, {
      hint: `write it like --${flag} 90`,
    });
  }
  if (flag.endsWith("-email") && asMailAddress(text) instanceof Unreadable) {
    throw new Refusal(`--${flag} must be one mail address`, {
      hint: `write it like --${flag} name@business.example`,
    });
  }
  return text;
}

/** The register, with the names that the flags and the sources give it. Nothing is written. */
export function openRegister(
  path: string,
  sources: Source[],
  call: Call,
  options: Options,
  report: Report,
): { text?: string; register: JsonObject } {
  const { text, register } = loadRegister(path);
  const flags = Object.entries(SETTING_FLAGS)
    .filter(([flag]) => call.has(flag))
    .map(([flag, key]): [string, JsonObject] => [`--${flag}`, { [key]: settingOf(call, flag) }]);
  const offers = sources.map(({ file, settings }): [string, JsonObject] => [file, settings ?? {}]);
  const rule = registerRule("the register", new Map(), options.overwrite, [], report);
  mergeSettings(
    register,
    [...flags, ...offers],
    text?.trim() ? rule : { ...rule, onChange: undefined },
  );
  return { text, register };
}
