export interface Credentials {
  headers: Record<string, string | string[]>;
  tls: { ca?: string; cert?: string; key?: string; servername?: string; rejectUnauthorized?: boolean };
}

/** How to reach one API server. */
export interface Connection {
  server: string;
  /** The namespace that commands use when given none. */
  namespace: string;
  proxyUrl?: string;
  /** The current credentials. The transport asks again every minute, and after a 401, with `refused`. */
  credentials(refused?: boolean): Promise<Credentials>;
}
