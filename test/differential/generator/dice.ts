import { chance } from '../../../src/collections/random.ts';

/** A seeded stream of choices. */
export class Dice {
  private throws = 0;

  constructor(
    private readonly seed: number,
    private readonly stream: string,
  ) {}

  private next() {
    return chance(this.seed, `${this.stream}/${this.throws++}`);
  }

  odds(probability: number) {
    return this.next() < probability;
  }

  /** Both ends included. */
  between(least: number, most: number) {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick<T>(...choices: T[]) {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  /** At least one of the choices. */
  some<T>(...choices: T[]) {
    const chosen = choices.filter(() => this.odds(0.4));
    return chosen.length > 0 ? chosen : [this.pick(...choices)];
  }

  maybe<T>(probability: number, make: () => T) {
    return this.odds(probability) ? make() : undefined;
  }

  list<T>(least: number, most: number, make: (index: number) => T) {
    return Array.from({ length: this.between(least, most) }, (_, index) => make(index));
  }
}
