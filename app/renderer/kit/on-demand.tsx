import { type ComponentType, type ReactElement, useEffect, useState } from "react";

/** A component whose code is loaded at its first use. React's `lazy` then holds it back for up to 300 ms. */
export function onDemand<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props> {
  let known: { default: ComponentType<Props> } | undefined;
  // biome-ignore lint/correctness/noComponentHookFactories: like `lazy`, it is called once, at the top of a module.
  return function OnDemand(props: Props): ReactElement | null {
    const [loaded, setLoaded] = useState<typeof known | Error>(known);
    useEffect(() => {
      if (loaded) return;
      load().then((module) => {
        known = module;
        setLoaded(module);
      }, setLoaded);
    }, [loaded]);
    if (loaded instanceof Error) throw loaded;
    return loaded ? <loaded.default {...props} /> : null;
  };
}
