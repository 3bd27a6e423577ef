/** Lays out what a check found: one sentence, what differs, what was not checked, and then the rest. */
import { type Block, foldedSection, section, subheading, type Tone } from "../../lib/document.ts";
import { counted, listInWords, phrase } from "../../lib/words.ts";
import { styled } from "../../pilot/pages/lines.ts";
import type { Note } from "../model/notes.ts";

export interface Answer {
  headline: string;
  tone: Tone;
  lead: string;
  blocks: Block[];
}

export function answerOf(notes: Note[]): Answer {
  const those = (kind: Note["kind"]): Note[] => notes.filter((note) => note.kind === kind);
  const blocksOf = (kind: Note["kind"]): Block[] => those(kind).flatMap(({ blocks }) => blocks);
  const cardsOf = (kind: Note["kind"], tone: Tone): Block[] =>
    those(kind).map(({ gist, blocks }) =>
      styled(`card found ${tone}`, subheading(titleOf(gist)), ...blocks)
    );
  const open = [...those("doubt"), ...those("unchecked")];
  const blocks = [
    ...section("What differs", cardsOf("differs", "bad")),
    ...section("What it takes to tell", cardsOf("lacks", "warn")),
    ...section(
      "What was not checked",
      open.map(({ blocks }) => styled("unchecked", ...blocks)),
    ),
    ...section("What matches", blocksOf("matches")),
    ...foldedSection("What the record says", blocksOf("record")),
  ];
  return { ...openingOf(those("differs"), those("lacks"), those("proof"), open), blocks };
}

/** A gist that starts with a file's name keeps that name's letter case. */
function titleOf(gist: string): string {
  return gist.replace(
    /^(an?|every|no|the|there|your) /,
    (word) => word[0].toUpperCase() + word.slice(1),
  );
}

function openingOf(
  differences: Note[],
  lacking: Note[],
  proofs: Note[],
  unchecked: Note[],
): Omit<Answer, "blocks"> {
  const proven = proofs.map(({ gist }) => gist).join(". Also, ");
  if (differences.length > 0) {
    const more = differences.length - 1;
    return {
      headline: `Something differs: ${differences[0].gist}.`,
      tone: "bad",
      lead: phrase([
        more > 0 && `${counted(more, "more thing differs", "more things differ")} too.`,
        "Do not rely on these papers until it is explained.",
      ]),
    };
  }
  if (lacking.length > 0 || proofs.length === 0) {
    return {
      headline: `Not enough to tell: ${lacking[0]?.gist ?? "these are all the provider's papers"}.`,
      tone: "warn",
      lead: proofs.length > 0
        ? `Apart from that, ${proven}.`
        : "No difference has shown so far, but that is not agreement.",
    };
  }
  const doubts = unchecked.filter(({ kind }) => kind === "doubt").map(({ gist }) => gist);
  if (doubts.length > 0) {
    return {
      headline: `The figures agree, but ${listInWords(doubts)}.`,
      tone: "warn",
      lead: `${titleOf(proven)}. Read what was not checked before you rely on that.`,
    };
  }
  const left = counted(unchecked.length, "thing was", "things were");
  return {
    headline: `Everything agrees: ${proven}.`,
    tone: "good",
    lead: unchecked.length > 0
      ? `That is as far as your files go. ${left} not checked: see below.`
      : "",
  };
}
