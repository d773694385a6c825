/** Annotations that users set on a resource, by hand or with the command line. */
export const actions = {
  /** Any new value restarts every pod. */
  restart: 'keelson.dev/restart',
  /** `<any new value>` moves the lead once; `<any new value>/<member>` moves it to that member. */
  switchover: 'keelson.dev/switchover',
  /** While `true`, nothing is changed, and nothing fails over. */
  pause: 'keelson.dev/pause',
  /** The ids of approved steps, separated by commas. */
  approve: 'keelson.dev/approve',
} as const;

/** Annotations that the engine sets on objects. */
export const stamps = {
  /** The digest of what the engine last applied. */
  intent: 'keelson.dev/intent',
  /** On pod templates and pods: the digest of all that needs a restart to change. */
  revision: 'keelson.dev/revision',
  /** On pods: the digest of the mounted files. Changing it makes the kubelet fetch them at once. */
  files: 'keelson.dev/files',
  /** On generated Secrets, which are never pruned: `owned`, or `outlives` if it has no owner. */
  generated: 'keelson.dev/generated',
  /** On claims: `Delete` where the spec says so. */
  reclaim: 'keelson.dev/reclaim',
} as const;
