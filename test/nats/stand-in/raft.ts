import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

export interface Message {
  channel: string;
  text: string;
}

interface Entry {
  term: number;
  voters?: string[];
  message?: Message;
}

export function load<T>(file: string): T | undefined {
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

export function save(file: string, value: unknown) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}

/**
 * Raft with instant delivery. Each node goes by the voters in its own log, as a real one does, so two nodes
 * that are founded apart do make two groups.
 */
export class RaftNode {
  role: 'Follower' | 'Candidate' | 'Leader' = 'Follower';
  readonly id: string;
  readonly hadState: boolean;
  readonly #file: string;
  readonly #reach: (id: string) => RaftNode | undefined;
  #term: number;
  #log: Entry[];
  #silence = 0;

  constructor(id: string, file: string, reach: (id: string) => RaftNode | undefined) {
    const state = load<{ term: number; log: Entry[] }>(file);
    this.id = id;
    this.hadState = state !== undefined;
    this.#file = file;
    this.#reach = reach;
    this.#term = state?.term ?? 0;
    this.#log = state?.log ?? [];
  }

  get voters(): string[] {
    return this.#log.findLast(({ voters }) => voters)?.voters ?? [];
  }

  get messages(): Message[] {
    return this.#log.flatMap(({ message }) => message ?? []);
  }

  found(peers: string[]) {
    this.#store(1, [{ term: 1, voters: [...new Set([this.id, ...peers])] }]);
  }

  tick() {
    if (this.role === 'Leader') this.#replicate(this.voters);
    else if (++this.#silence > 4 + Math.random() * 12 && this.voters.includes(this.id)) this.#campaign();
  }

  /** Whether a majority has stored it. */
  commit(entry: Omit<Entry, 'term'>): boolean {
    if (this.role !== 'Leader') return false;
    const before = this.voters;
    this.#store(this.#term, [...this.#log, { ...entry, term: this.#term }]);
    const committed = this.#replicate([...before, ...this.voters]);
    if (!this.voters.includes(this.id)) this.role = 'Follower';
    return committed;
  }

  #campaign() {
    this.role = 'Candidate';
    this.#silence = 0;
    this.#store(this.#term + 1, this.#log);
    const votes = this.voters.filter((id) => {
      const voter = this.#reach(id);
      return voter !== undefined && (voter === this || voter.#votesFor(this));
    });
    if (votes.length <= this.voters.length / 2) return;
    this.role = 'Leader';
    this.commit({});
  }

  #votesFor(candidate: RaftNode): boolean {
    const led =
      this.role === 'Leader' || (this.role === 'Follower' && this.#log.length > 1 && this.#silence < 3);
    if (led || candidate.#term <= this.#term) return false;
    this.#store(candidate.#term, this.#log);
    const lastTerm = (node: RaftNode) => node.#log.at(-1)?.term ?? 0;
    return (lastTerm(candidate) - lastTerm(this) || candidate.#log.length - this.#log.length) >= 0;
  }

  #replicate(targets: string[]): boolean {
    const reached = targets.flatMap((id) => this.#reach(id) ?? []);
    const term = Math.max(...reached.map((node) => node.#term));
    const quorum = this.voters.filter((id) => this.#reach(id)).length > this.voters.length / 2;
    if (term > this.#term || !quorum) {
      this.role = 'Follower';
      this.#store(Math.max(term, this.#term), this.#log);
      return false;
    }
    for (const node of reached.filter((node) => node !== this)) {
      node.role = 'Follower';
      node.#silence = 0;
      node.#store(this.#term, this.#log);
    }
    return true;
  }

  #store(term: number, log: Entry[]) {
    if (term === this.#term && log === this.#log) return;
    this.#term = term;
    this.#log = log;
    save(this.#file, { term, log });
  }
}
