import type { Operator } from '../engine/operator.ts';

/** A program that runs some operators: Keelson itself, or one built on its SDK. */
export interface Product {
  /** Names the command, and the Deployment, Lease and roles that install it. */
  name: string;
  version: string;
  description: string;
  /** A function, so that help loads no operator. Given API groups, it may leave out those of others. */
  operators(groups?: string[]): Operator[] | Promise<Operator[]>;
}
