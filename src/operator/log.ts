import { type Level, type Logger, pino, stdTimeFunctions } from 'pino';

/** One JSON object a line, on stderr. */
export function jsonLog(level: Level): Logger {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters }, process.stderr);
}
