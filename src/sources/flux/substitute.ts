const EXPRESSION = /\$\$|\$\{([A-Za-z_]\w*)((?:[^{}]|\$\{[^{}]*\})*)\}/g;

/** A variable's value; empty if it is not set, and undefined if we cannot know. */
export type Lookup = (name: string) => string | undefined;

function trimmed(text: string, operator: string, glob: string): string {
  const any = operator.length === 2 ? '.*' : '.*?';
  const pattern = glob
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replaceAll('?', '.')
    .replaceAll('*', any);
  if (operator.startsWith('#')) return text.replace(new RegExp(`^${pattern}`), '');
  return text.replace(new RegExp(`^(${operator.length === 2 ? '.*?' : '.*'})${pattern}$`), '$1');
}

/** The string functions of bash that Flux has. Undefined for any other. */
function evaluated(text: string, operation: string, lookup: Lookup): string | undefined {
  if (operation === '') return text;
  const [, operator = '', argument = ''] = /^(:?[-=+]|##?|%%?|\/\/?|\^\^?|,,?|:)?(.*)$/s.exec(operation) ?? [];
  const given = substitute(argument, lookup);
  if (/[-=]/.test(operator)) return text || given;
  if (operator.includes('+')) return text && given;
  if (/[#%]/.test(operator)) return trimmed(text, operator, given);
  if (operator === ':') {
    const [start, length] = given.split(':').map(Number);
    return text.slice(start).slice(0, length);
  }
  if (operator.startsWith('/')) {
    const [old = '', ...replacement] = given.split('/');
    return text[operator === '/' ? 'replace' : 'replaceAll'](old, () => replacement.join('/'));
  }
  if (operator === '') return undefined;
  const cased = operator.startsWith('^') ? text.toUpperCase() : text.toLowerCase();
  return operator.length === 2 ? cased : cased.slice(0, 1) + text.slice(1);
}

/** Replaces `${NAME}`, `${NAME:=default}` and the like, as Flux does after a build. What we cannot know stays as it is. */
export function substitute(text: string, lookup: Lookup): string {
  return text.replace(EXPRESSION, (whole, name: string | undefined, operation: string) => {
    if (name === undefined) return '$';
    const value = lookup(name);
    return (value === undefined ? undefined : evaluated(value, operation, lookup)) ?? whole;
  });
}

/** The variable that is the whole of this text, if one is. */
export function variableIn(text: unknown): string | undefined {
  return typeof text === 'string' ? /^\$\{(\w+)(?::?[-=][^{}]*)?\}$/.exec(text)?.[1] : undefined;
}
