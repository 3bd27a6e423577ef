/** Lets a typed array grow, for lists of millions of numbers that must cost little memory. */

type NumberArray =
  | Uint8Array<ArrayBuffer>
  | Uint16Array<ArrayBuffer>
  | Int32Array<ArrayBuffer>
  | Float64Array<ArrayBuffer>;

/** The same numbers, followed by zeros. The old array is emptied, and its memory is free at once. */
export function lengthened<T extends NumberArray>(array: T, length: number): T {
  const Kind = array.constructor as new (buffer: ArrayBuffer) => T;
  return new Kind(array.buffer.transfer(length * array.BYTES_PER_ELEMENT));
}
