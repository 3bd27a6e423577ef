/** Stores what is entered in a step, and refuses to overwrite an edit that the sender has not seen. */
import type { StepUpdate } from "../model/api.ts";
import { own, withItem } from "../model/lookups.ts";
import { Rejection, type StepState, type Value } from "../model/session.ts";
import { type Input, quote, type Step } from "../model/task.ts";
import { fieldsOf, fits } from "./completion.ts";
import { withEditedText, withPipedText } from "./piping.ts";
import {
  afterServerEdit,
  includesEdits,
  isSameValue,
  PATH_CHOICE,
  savedVersion,
} from "./versions.ts";

/** Applies an update's inputs and its choice of path. */
export function withEntries(step: Step, state: StepState, update: StepUpdate): StepState {
  const { inputs = {}, selectedPath } = update;
  const fields = fieldsOf(step);
  for (const [id, value] of Object.entries(inputs)) {
    const field = fields.find((field) => field.id === id);
    if (!field) throw new Rejection(400, `step ${quote(step.id)} has no input ${quote(id)}`);
    if (!fits(field, value)) {
      throw new Rejection(400, `input ${quote(id)} must be ${describeField(field)}`);
    }
    state = withEntry(step, state, id, value, update);
  }
  if (selectedPath === undefined) return state;
  if (!step.paths?.some((path) => path.id === selectedPath)) {
    throw new Rejection(400, `step ${quote(step.id)} has no path ${quote(selectedPath)}`);
  }
  return withEntry(step, state, PATH_CHOICE, selectedPath, update);
}

function describeField({ kind, options = [] }: Input): string {
  const choices = options.map(quote).join(", ");
  if (kind === "select") return `one of ${choices}`;
  if (kind === "multiselect") return `a list chosen from ${choices}`;
  return kind === "checkbox" ? "true or false" : "text";
}

export function whyDoneRefuses(stepId: string): string {
  return `step ${quote(stepId)} is done, so its inputs cannot change until it is reopened`;
}

function withEntry(
  step: Step,
  state: StepState,
  id: string,
  value: Value,
  update: StepUpdate,
): StepState {
  const saved = savedVersion(step, state, id);
  const edits = own(update.revisions ?? {}, id);
  const base = own(update.base ?? {}, id);
  // This edit has arrived before, and may since have been replaced.
  if (edits && includesEdits(saved.revisions, edits)) return state;

  const isChange = !isSameValue(saved.value, value);
  const staysDone = state.status === "done" && (update.status ?? "done") === "done";
  if (staysDone && (isChange || update.piped)) throw new Rejection(409, whyDoneRefuses(step.id));
  const missesEdits = edits && !includesEdits(edits, saved.revisions);
  if (missesEdits || (isChange && base !== undefined && base !== saved.value)) {
    const name = id === PATH_CHOICE ? "the path" : `input ${quote(id)}`;
    throw new Rejection(409, `${name} changed while it was being edited`);
  }

  const revisions = edits ?? (isChange || update.piped ? afterServerEdit(saved) : saved.revisions);
  const recorded = { ...state, revisions: { ...state.revisions, [id]: revisions } };
  if (staysDone) return recorded;
  if (id === PATH_CHOICE) return { ...recorded, selectedPath: String(value) };
  const kind = step.inputs?.find((input) => input.id === id)?.kind;
  if (!kind?.startsWith("text")) return { ...recorded, inputs: { ...state.inputs, [id]: value } };
  if (update.piped) return withPipedText(recorded, id, String(value), update.file);
  return withEditedText(recorded, id, String(value), Boolean(edits) || base !== undefined);
}

/** Clears a field, or leaves only `rest` in it. An open page sees this as an edit by the server. */
export function withdrawn(step: Step, state: StepState, id: string, rest?: Value): StepState {
  const revisions = { ...state.revisions, [id]: afterServerEdit(savedVersion(step, state, id)) };
  if (id === PATH_CHOICE) return { ...state, revisions, selectedPath: undefined };
  return { ...state, revisions, inputs: withItem(state.inputs, id, rest) };
}
