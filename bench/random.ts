/** A seeded source of choices, so that any record can be made again from its number alone. */
export class Random {
  #state: number;

  constructor(stream: number, seed: number) {
    this.#state = mix(mix(stream) + seed);
  }

  /** From 0 up to, and not including, `bound`. */
  below(bound: number): number {
    return Math.floor(this.#fraction() * bound);
  }

  /** Like `below`, by Zipf's law: a few low numbers are common, and most numbers are rare. */
  skewed(bound: number): number {
    return Math.floor((bound + 1) ** this.#fraction()) - 1;
  }

  pick<T>(choices: readonly T[]): T {
    return nth(choices, this.below(choices.length));
  }

  pickSkewed<T>(choices: readonly T[]): T {
    return nth(choices, this.skewed(choices.length));
  }

  #fraction(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    return mix(this.#state) / 2 ** 32;
  }
}

/** MurmurHash3's finalizer. */
function mix(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return (second ^ (second >>> 16)) >>> 0;
}

/** Counts round and round `choices`. */
export function nth<T>(choices: readonly T[], index: number): T {
  const choice = choices[index % choices.length];
  if (choice === undefined) throw new Error("there is nothing to choose from");
  return choice;
}
