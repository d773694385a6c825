/** The API server answered, and said no. */
export class ApiError extends Error {
  readonly code: number;
  /** The Status reason, such as `NotFound`, `Conflict` or `Invalid`. */
  readonly reason: string;

  constructor(status: { code: number; reason?: string; message?: string }) {
    super(status.message ?? `the API server answered ${status.code}`);
    this.code = status.code;
    this.reason = status.reason ?? 'Unknown';
  }
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof ApiError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}
