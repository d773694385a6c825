// Derives the keys of Kubernetes' own types from the client library's models, so that a misspelt key
// inside a container or an affinity is found without a cluster.
import { writeFileSync } from 'node:fs';

const roots = [
  'V1Pod',
  'V1PodTemplateSpec',
  'V1Service',
  'V1PersistentVolumeClaim',
  'V1SecretReference',
  'V1StatefulSetUpdateStrategy',
  'V1DeploymentStrategy',
  'V2HorizontalPodAutoscalerSpec',
];
/** The models call a quantity a string, although a number will do. */
const quantities =
  /\.(limits|requests|overhead|capacity|allocatedResources|sizeLimit|divisor|tolerance)$|^MetricTarget\./;
const scalars = { string: 'string', Date: 'string', number: 'number', boolean: 'boolean' };

/** Writes `{ Type: { key: shape } }`, where a shape is a scalar, a type, `shape[]` or `shape{}`. */
export async function writeCoreShapes(file) {
  const shapes = {};
  async function shapeOf(type) {
    const item = /^Array<(.+)>$/.exec(type)?.[1];
    if (item) return `${await shapeOf(item)}[]`;
    const value = /^\{ \[key: string\]: (.+); \}$/.exec(type)?.[1];
    if (value) return `${await shapeOf(value)}{}`;
    if (!/^V\d/.test(type)) return scalars[type] ?? 'any';
    const name = type.slice(2);
    if (shapes[name]) return name;
    shapes[name] = {};
    const model = await import(`@kubernetes/client-node/dist/gen/models/${type}.js`);
    for (const { baseName, type: fieldType } of model[type].attributeTypeMap) {
      const shape = await shapeOf(fieldType);
      shapes[name][baseName] = quantities.test(`${name}.${baseName}`)
        ? shape.replace('string', 'any')
        : shape;
    }
    return name;
  }
  for (const root of roots) await shapeOf(root);
  writeFileSync(file, JSON.stringify(shapes));
}
