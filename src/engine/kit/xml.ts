import builder from 'xmlbuilder';

export interface XmlElement {
  name: string;
  /** Text, or child elements. */
  content?: XmlText | XmlElement[];
  attributes?: Record<string, XmlText | undefined>;
}

export type XmlText = string | number | boolean;

/** Children that are undefined or false are left out, and so are attributes that are undefined. */
export function element(
  name: string,
  content?: XmlText | (XmlElement | undefined | false)[],
  attributes?: XmlElement['attributes'],
): XmlElement {
  return { name, attributes, content: Array.isArray(content) ? content.filter((child) => !!child) : content };
}

/** An element that holds this text, or nothing if there is none. */
export function optionalElement(name: string, text: XmlText | undefined): XmlElement | undefined {
  return text === undefined ? undefined : element(name, text);
}

/**
 * Writes an indented document in which all text stays text. It throws if a name or a character cannot be
 * written in XML, naming the element and never its text, which may be secret.
 */
export function toXml(root: XmlElement): string {
  const document = builder.begin();
  append(document, root, '');
  return `${document.end({ pretty: true })}\n`;
}

function append(parent: builder.XMLNode, { name, content, attributes }: XmlElement, above: string): void {
  const path = `${above}/${name}`;
  let node: builder.XMLElement;
  try {
    node = parent.node(name, attributes);
    if (content !== undefined && !Array.isArray(content)) node.text(String(content));
  } catch {
    throw new Error(`${path} cannot be written in XML: mend its name, or remove its control characters`);
  }
  if (Array.isArray(content)) for (const child of content) append(node, child, path);
}
