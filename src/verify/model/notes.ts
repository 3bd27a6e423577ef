/** What a check finds. */
import { type Block, paragraph } from "../../lib/document.ts";

/**
 * One thing that the owner is told. Something that `differs` or `lacks` keeps the papers from agreeing.
 * They agree only by a `proof`, which always rests on something of her own.
 */
export interface Note {
  kind: "differs" | "lacks" | "proof" | "doubt" | "unchecked" | "matches" | "record";
  /** A clause that can end the page's first sentence. */
  gist: string;
  blocks: Block[];
}

export function differs(gist: string, ...blocks: (string | Block)[]): Note {
  return noteOf("differs", gist, blocks);
}

export function lacks(gist: string, ...blocks: (string | Block)[]): Note {
  return noteOf("lacks", gist, blocks);
}

export function proof(gist: string): Note {
  return noteOf("proof", gist, []);
}

export function unchecked(...blocks: (string | Block)[]): Note {
  return noteOf("unchecked", "", blocks);
}

/** Something unchecked that bears on the verdict or the money. At best, "the figures agree". */
export function doubt(gist: string, ...blocks: (string | Block)[]): Note {
  return noteOf("doubt", gist, blocks);
}

export function matches(...blocks: (string | Block)[]): Note {
  return noteOf("matches", "", blocks);
}

/** What the record says. It is shown without being checked. */
export function onRecord(...blocks: (string | Block)[]): Note {
  return noteOf("record", "", blocks);
}

function noteOf(kind: Note["kind"], gist: string, blocks: (string | Block)[]): Note {
  return {
    kind,
    gist,
    blocks: blocks.map((part) => typeof part === "string" ? paragraph(part) : part),
  };
}

/** The first few items, and a count of the rest. */
export function shortList(items: string[], most = 6): Block {
  const rest = items.length > most ? [`And ${items.length - most} more.`] : [];
  return { kind: "list", items: [...items.slice(0, most), ...rest] };
}
