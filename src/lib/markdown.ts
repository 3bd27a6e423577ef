/** Renders a document as Markdown. */
import { type Block, type Prose, type Report, section, type Span } from "./document.ts";
import { oneLine } from "./text.ts";

function escapeMarkdown(text: string): string {
  return oneLine(text).replace(/&(?=#?\w+;)/g, "&amp;").replaceAll("<", "&lt;")
    .replace(/[\\`*[\]|~]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])/g, "\\$&");
}

function spanToMarkdown(span: Span): string {
  if (typeof span === "string") return escapeMarkdown(span);
  if ("strong" in span) return `**${escapeMarkdown(span.strong).trim()}**`;
  if ("link" in span) return escapeMarkdown(span.link);
  return /[`|<]/.test(span.code) ? escapeMarkdown(span.code) : `\`${oneLine(span.code)}\``;
}

/** At the start of a line a few more marks would open a heading, a list or a quote. */
export function proseToMarkdown(prose: Prose): string {
  const text = Array.isArray(prose) ? prose.map(spanToMarkdown).join("") : spanToMarkdown(prose);
  return text.trimStart().replace(/^(\d+(?=[.)](?: |$))|(?=[#>=]|[-+](?!\d)))/, "$1\\");
}

function blockToMarkdown(block: Block): string {
  const row = (cells: Prose[]): string => `| ${cells.map(proseToMarkdown).join(" | ")} |`;
  switch (block.kind) {
    case "heading":
      return `## ${escapeMarkdown(block.text)}`;
    case "subheading":
      return `### ${escapeMarkdown(block.text)}`;
    case "paragraph":
    case "aside":
      return proseToMarkdown(block.text);
    case "callout":
      return `> ${proseToMarkdown(block.text)}`;
    case "list":
      return block.items.map((item) => `- ${proseToMarkdown(item)}`).join("\n");
    case "steps":
      return block.items.map((item, at) => `${at + 1}. ${proseToMarkdown(item)}`).join("\n");
    case "facts":
      return block.rows
        .map(([label, value]) => `- **${escapeMarkdown(label)}:** ${proseToMarkdown(value)}`)
        .join("\n");
    case "table":
      return [row(block.head), "| --- ".repeat(block.head.length) + "|", ...block.rows.map(row)]
        .join("\n");
    case "verbatim":
      // Indented, because no text can end an indented block early, as it could a fenced one.
      return `<!-- -->\n\n    ${block.text.split(/\r?\n/).map(oneLine).join("\n    ")}`;
    case "card":
      return blocksToMarkdown(block.blocks);
    case "fold":
      return blocksToMarkdown(section(block.title, block.blocks));
    case "task":
      return [
        `- [${block.done ? "x" : " "}] ${escapeMarkdown(block.title)} <!-- ${block.id} -->`,
        ...block.lines.map((line) => `  - ${proseToMarkdown(line)}`),
      ].join("\n");
    case "figure":
      return blocksToMarkdown(block.instead);
  }
}

function blocksToMarkdown(blocks: Block[]): string {
  return blocks.map(blockToMarkdown).filter(Boolean).join("\n\n");
}

export function renderMarkdown({ subject, headline, lead, blocks, footer }: Report): string {
  return [
    `# ${escapeMarkdown(headline)}`,
    proseToMarkdown({ strong: subject }),
    proseToMarkdown(lead),
    blocksToMarkdown(blocks),
    ...footer.map(proseToMarkdown),
  ].filter(Boolean).join("\n\n") + "\n";
}
