import { useMutation } from '@tanstack/react-query';
import { type ChangeEvent, useState } from 'react';
import { ApiError } from '../api/client.ts';

interface FormOptions<Values, Result> {
  /** Keyed by the API's names for the fields, which is how its errors find them. */
  initial: Values;
  submit: (values: Values) => Promise<Result>;
  onDone?: (result: Result, values: Values) => void;
}

/** What a form's frame needs, whatever its fields. */
export interface Submission {
  submit: () => void;
  isPending: boolean;
  error: Error | null;
  /** The part of a refusal that belongs to no field. */
  generalError: string | undefined;
}

/** A refusal decided in the browser, shown like one from the API. */
export function refuseField(field: string, message: string): ApiError {
  return new ApiError(422, message, [{ field, message }]);
}

export function asSentence(message: string): string {
  return message.charAt(0).toUpperCase() + message.slice(1);
}

/** Props for an input that reports either a change event or its new value. */
export interface Field<Value> {
  name: string;
  value: Value;
  error: string | undefined;
  onChange: (change: Value | ChangeEvent<{ value: string }>) => void;
}

export function useForm<Values extends object, Result>(options: FormOptions<Values, Result>) {
  const [values, setValues] = useState(options.initial);
  // Answers may hold keys and tokens, so none is cached once its form has gone.
  const mutation = useMutation({
    mutationFn: options.submit,
    onSuccess: options.onDone,
    gcTime: 0,
  });

  const refusals = mutation.error instanceof ApiError ? mutation.error.errors : [];
  const nameOf = (path: string) => path.split('.')[0] ?? path;
  const allPlaced = refusals.length > 0 && refusals.every(({ field }) => nameOf(field) in values);

  function set(changes: Partial<Values>): void {
    setValues((current) => ({ ...current, ...changes }));
  }

  function errorOf(name: keyof Values): string | undefined {
    const isUnchanged = mutation.variables?.[name] === values[name];
    const refusal = refusals.find(({ field }) => nameOf(field) === name);
    return refusal && isUnchanged ? asSentence(refusal.message) : undefined;
  }

  return {
    values,
    set,
    result: mutation.data,
    error: mutation.error,
    isPending: mutation.isPending,
    generalError: allPlaced ? undefined : mutation.error?.message,
    submit: () => mutation.mutate(values),
    reset: () => setValues(options.initial),
    field: <Name extends keyof Values & string>(name: Name): Field<Values[Name]> => ({
      name,
      value: values[name],
      error: errorOf(name),
      onChange(change) {
        const isEvent = typeof change === 'object' && change !== null && 'nativeEvent' in change;
        set({ [name]: isEvent ? change.currentTarget.value : change } as Partial<Values>);
      },
    }),
  };
}
