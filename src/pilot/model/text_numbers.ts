/**
 * Numbers texts from 0, in the order in which they are first seen. It does the work of a `Map` for
 * millions of ids. A `Map` would keep alive the whole piece of the file that each id was cut from.
 */
import { lengthened } from "./number_arrays.ts";

const NO_TEXT = -1;

/** A hash table. The texts in one bucket form a chain, from the newest to the oldest. */
export class TextNumbers {
  private count = 0;
  /** The characters of every text, one text after another. */
  private characters = new Uint16Array(0);
  /** Where each text starts among the characters. It ends where the next one starts. */
  private starts = new Int32Array(2);
  private hashes = new Int32Array(1);
  /** For each text, the one after it in its chain. */
  private next = new Int32Array(1);
  /** The first text of each chain. Their number is a power of two. */
  private buckets = Int32Array.of(NO_TEXT);

  numberOf(text: string): number {
    const hash = hashOfText(text);
    let number = this.buckets[this.bucketOf(hash)];
    while (number !== NO_TEXT) {
      if (this.hashes[number] === hash && this.isText(number, text)) return number;
      number = this.next[number];
    }
    return this.add(text, hash);
  }

  private bucketOf(hash: number): number {
    return hash & (this.buckets.length - 1);
  }

  private isText(number: number, text: string): boolean {
    const start = this.starts[number];
    if (this.starts[number + 1] - start !== text.length) return false;
    for (let at = 0; at < text.length; at++) {
      if (this.characters[start + at] !== text.charCodeAt(at)) return false;
    }
    return true;
  }

  private add(text: string, hash: number): number {
    const number = this.count;
    if (number === this.buckets.length) this.grow(number * 2);
    const start = this.starts[number];
    const end = start + text.length;
    if (end > this.characters.length) this.characters = lengthened(this.characters, end * 2);
    for (let at = 0; at < text.length; at++) this.characters[start + at] = text.charCodeAt(at);
    this.starts[number + 1] = end;
    this.hashes[number] = hash;
    this.link(number);
    this.count++;
    return number;
  }

  private grow(room: number): void {
    this.starts = lengthened(this.starts, room + 1);
    this.hashes = lengthened(this.hashes, room);
    this.next = lengthened(this.next, room);
    this.buckets = lengthened(this.buckets, room).fill(NO_TEXT);
    for (let number = 0; number < this.count; number++) this.link(number);
  }

  private link(number: number): void {
    const bucket = this.bucketOf(this.hashes[number]);
    this.next[number] = this.buckets[bucket];
    this.buckets[bucket] = number;
  }
}

/** Ids that count upwards get buckets that lie close together, which memory is quick to fetch. */
function hashOfText(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}
