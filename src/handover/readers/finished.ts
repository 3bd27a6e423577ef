/** Reads the three ways of saying that work is finished: names, a checklist's result, and ticks. */
import { withPlainLines } from "../../lib/blanks.ts";
import type { Day } from "../../lib/dates.ts";
import { Refusal } from "../../lib/errors.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";
import { asOneOf, Unreadable } from "../../lib/values.ts";
import { excerpt } from "../../lib/words.ts";
import {
  type ChecklistStep,
  type GivenWords,
  type StepName,
  WORDS_INPUT,
} from "../model/progress.ts";

/** Reads "1-7,12 rotate-keys", from one argument or from several. */
export function readStepNames(args: string[]): StepName[] {
  const text = args.join(" ").toLowerCase()
    .replace(/(?<=(?:^|[\s,;])\d+) ?(?:[-\u2013\u2014]|\.\.|to) ?(?=\d+(?:$|[\s,;]))/g, "-");
  const names = text.split(/[\s,;]+/).filter((name) => !/^(|and|items?)$/.test(name));
  return names.map((name) => {
    const [, from, to = from] = /^#?(\d{1,9})(?:-(\d{1,9}))?$/.exec(name) ?? [];
    if (from === undefined && /^\p{L}/u.test(name)) return { id: name };
    if (from !== undefined && Number(from) <= Number(to)) {
      return { first: Number(from), last: Number(to) };
    }
    throw new Refusal(`${excerpt(name)} is not an item, a range or a step`, {
      hint: "name them like this: 1-7,12 rotate-keys",
    });
  });
}

/** Reads each "3=words" or "words". Those for certain items come first, and blank ones are left out. */
export function readGivenWords(values: string[]): GivenWords[] {
  const given = values.map((value) => {
    const [start = "", label = ""] = /^\s*(\d+(?:(?:, ?|-)\d+)*) ?=/.exec(value) ?? [];
    return { label, items: readStepNames([label]), words: value.slice(start.length).trim() };
  }).filter(({ words }) => words);
  const unlabelled = given.filter(({ label }) => !label);
  if (unlabelled.length > 1) {
    throw new Refusal("--with is given twice, and does not say which item each is for", {
      hint: 'put each item\'s number before its words, as in --with "3=Settings > Export"',
    });
  }
  return [...given.filter(({ label }) => label), ...unlabelled];
}

function localDayOf(moment: unknown): Day | undefined {
  const ms = typeof moment === "string" ? Date.parse(moment) : NaN;
  if (Number.isNaN(ms)) return undefined;
  const instant = Temporal.Instant.fromEpochMilliseconds(ms);
  return instant.toZonedDateTimeISO(Temporal.Now.timeZoneId()).toPlainDate().toString();
}

/** Reads what handback.ts printed when its checklist was finished. */
export function readChecklist(value: unknown, path: string): ChecklistStep[] {
  const isStep = (step: unknown): step is JsonObject & { id: string; status: string } =>
    isObject(step) && typeof step.id === "string" && typeof step.status === "string";
  const steps = isObject(value) ? value.steps : undefined;
  if (!Array.isArray(steps) || !steps.every(isStep)) {
    const type = isObject(value) ? value.type : undefined;
    const isWaiting = type === "question" || type === "timeout";
    throw new Refusal(
      `${path} is ${isWaiting ? `a ${type}, and ` : ""}not the result of a finished checklist`,
      {
        hint: "finish the checklist, and save its result with handback.ts run or wait, " +
          "adding --out FILE",
      },
    );
  }
  return steps.map(({ id, status, inputs, completedAt }) => {
    const known = asOneOf(["pending", "done", "skipped", "blocked"])(status);
    if (known instanceof Unreadable) {
      throw new Refusal(`${path}: the status of the step ${excerpt(id)} ${known.why}`, {
        hint: "save what handback.ts printed, and do not edit it",
      });
    }
    const words = isObject(inputs) ? inputs[WORDS_INPUT] : undefined;
    return {
      id,
      isDone: known === "done",
      words: typeof words === "string" ? words.trim() : "",
      day: localDayOf(completedAt),
    };
  });
}

/** The boxes of a plan's Markdown, and the fingerprint of the entry that the plan was made from. */
interface Boxes {
  fingerprint?: string;
  /** Whether each is ticked, by its id. */
  ticked: Map<string, boolean>;
}

export function readBoxes(written: string): Boxes {
  // An editor may change the spaces and escape the brackets, and a person may type a check mark.
  const markdown = withPlainLines(written).replace(/\\(?=[[\]])/g, "");
  const box = /^ ?[-*+] \[ ?([xX\u2705\u2713\u2714]?)\ufe0f? ?\] .*<!-- (\S+) -->/gm;
  const boxes = markdown.matchAll(box);
  return {
    fingerprint: [...markdown.matchAll(/Fingerprint of the record: ([0-9a-f]{16})\b/g)].at(-1)?.[1],
    ticked: new Map(boxes.map(([, mark, id]) => [id, mark !== ""])),
  };
}
