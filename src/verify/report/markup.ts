/** HTML or XML that is safe to place in a document as it is. Only `markup` makes it. */
class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type { Markup };

type Content = Markup | string | number | false | undefined | Content[];

/** A template in which every value is text, in an element or a quoted attribute, unless it is markup itself. */
export function markup(literals: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...values.map(render)));
}

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === undefined) return '';
  return (
    String(content)
      .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
      // XML has no way to write these.
      .replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
  );
}
