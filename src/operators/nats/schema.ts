import { core, secretKeyRef, stringMap, z } from '../../index.ts';

const MAX_SIZE = 50;
const MAX_PARTITIONS = 32;
const MAX_CHANNELS = 256;

/** Dot-separated tokens, each a word or `*`; the last may be `>`. */
const CHANNEL = /^(?:(?:[\w:@+=-]+|\*)\.)*(?:[\w:@+=-]+|\*|>)$/;

const config = z.object({
  debug: z.boolean().optional().describe('Logs at debug level.'),
  trace: z.boolean().optional().describe('Logs each protocol message.'),
  raftLogging: z.boolean().optional().describe('Logs what the Raft library does.'),
  storeDir: z
    .string()
    .optional()
    .describe("The parent of the members' data directories, for the file store. Put it on a volume."),
  ftGroup: z
    .string()
    .optional()
    .describe('Runs the members as a fault-tolerance group of this name, over one shared store.'),
  clustered: z.boolean().optional().describe('Runs a Raft group even at size 1, so that it can grow later.'),
});

const volumeClaimTemplate = z.object({
  metadata: z
    .object({
      labels: stringMap.optional().describe('Labels for each claim.'),
      annotations: stringMap.optional().describe('Annotations for each claim.'),
    })
    .optional()
    .describe('Metadata for each claim.'),
  spec: core('PersistentVolumeClaimSpec').describe('The access mode is ReadWriteOnce unless it is set.'),
});

const partition = z.object({
  name: z
    .string()
    .max(20)
    .regex(/^[a-z](?:[a-z0-9-]*[a-z0-9])?$/, 'use lower-case letters, digits and hyphens, from a letter')
    .describe("Part of its pods' and directories' names, so it cannot change without leaving data behind."),
  channels: z
    .array(z.string().max(255).regex(CHANNEL, 'use a channel or a pattern, such as orders.eu or orders.>'))
    .min(1)
    .max(MAX_CHANNELS)
    .describe('The channels that it serves. `*` stands for one token, and a final `>` for the rest.'),
  sql: z
    .object({
      driver: z.enum(['postgres', 'mysql']).describe('The kind of database.'),
      source: secretKeyRef.omit({ optional: true }).describe('Where the connection string is.'),
    })
    .optional()
    .describe("This partition's own database, for the SQL store."),
});

export const spec = z.object({
  size: z
    .int()
    .max(MAX_SIZE)
    .optional()
    .describe('How many servers run, in each partition if there are any. The default and the least is 1.'),
  image: z
    .string()
    .optional()
    .describe("The server's image. It overrides the template's. Without either, running pods keep theirs."),
  natsSvc: z.string().optional().describe('The Service of the NATS servers, which listen on port 4222.'),
  store: z.string().optional().describe('`SQL` or `MEMORY`, in capitals. Anything else is the file store.'),
  configFile: z.string().optional().describe("The path of the server's configuration file, which you mount."),
  template: core('PodTemplateSpec')
    .optional()
    .describe('The base of every pod. The first container is the server, and its `args` are extra flags.'),
  config: config.optional().describe('Logging, directories and the kind of group.'),
  volumeClaimTemplate: volumeClaimTemplate
    .optional()
    .describe('Gives each member a claim of its own for the file store, mounted at `config.storeDir`.'),
  partitions: z
    .array(partition)
    .max(MAX_PARTITIONS)
    .optional()
    .describe('Splits the channels among independent groups, each with its own store, for throughput.'),
  disruptionBudget: z
    .boolean()
    .optional()
    .describe('Set it to false if you keep your own PodDisruptionBudget for these pods.'),
});

export type Spec = z.infer<typeof spec>;
export type Partition = z.infer<typeof partition>;
