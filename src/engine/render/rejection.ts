/** A resource that cannot be rendered as it stands. Nothing is written for it but its status. */
export class Rejection extends Error {
  readonly reason: 'InvalidSpec' | 'MissingInput' | 'RenderFailed' | 'NewerRecord';

  constructor(reason: Rejection['reason'], message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}
