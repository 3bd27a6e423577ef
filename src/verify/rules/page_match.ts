/** Compares what a page shows with what its record gives. */
import { type Block, paragraph, when } from "../../lib/document.ts";
import { VERSION } from "../../lib/release.ts";
import { excerpt } from "../../lib/words.ts";
import { differs, lacks, type Note, shortList } from "../model/notes.ts";
import type { KitPage } from "../model/papers.ts";
import { linesIn, markupIn } from "../readers/html_page.ts";

/** The lines of `some` that `others` lacks, or has fewer times. */
function linesBeyond(some: string[], others: string[]): string[] {
  const spare = Map.groupBy(others, (line) => line);
  return some.filter((line) => spare.get(line)?.pop() === undefined);
}

function quotedLines(title: string, lines: string[]): Block[] {
  return when(lines.length > 0, [
    paragraph({ strong: title }),
    shortList(lines.map((line) => excerpt(line))),
  ]);
}

/** `shown` and `remade` are the same part of the page, or the whole of it. */
export function compareWithRemade(page: KitPage, shown: Node, remade: Node): Note[] {
  if (markupIn(shown) === markupIn(remade)) return [];
  const shownLines = linesIn(shown);
  const remadeLines = linesIn(remade);
  const blocks = [
    ...quotedLines("The page says:", linesBeyond(shownLines, remadeLines)),
    ...quotedLines("Its record gives:", linesBeyond(remadeLines, shownLines)),
  ];
  return [blocks.length > 0 ? editedPage(page, blocks) : restyledPage(page)];
}

export function restyledPage(page: KitPage): Note {
  const why = "Its styling, its code or the order of its parts was changed. That can hide words " +
    "from you, or show you others.";
  return editedPage(page, [paragraph(why)]);
}

/** Another release words and styles its pages in its own way, so there a difference proves nothing. */
export function editedPage({ name, enclosure: { release } }: KitPage, blocks: Block[]): Note {
  if (release === VERSION) return differs(`${name} does not show what its record says`, ...blocks);
  return lacks(
    `${name} says that another release of the kit made it`,
    `It names release ${release}, and this page is of ${VERSION}. Check it with the verify.html of ` +
      "that release. It is not what this release would show.",
    ...blocks,
  );
}
