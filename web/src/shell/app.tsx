import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { session } from "../api/client";
import { schedulerName, siteStatus } from "../api/site";
import type { Session, Status } from "../api/types";
import { useApi } from "../api/use_api";
import { type Address, href } from "../lib/address";
import { useAddress } from "../lib/router";
import { useStore } from "../lib/store";
import { Empty, Notice, PageHeader } from "../ui/layout";
import { Loaded } from "../ui/loaded";
import { Tooltip } from "../ui/tooltip";
import { Moment } from "../ui/values";
import { Login } from "./login";
import { PAGES } from "./pages";
import { TopBar } from "./top_bar";

function View({ address }: { address: Address }) {
  const [error] = useErrorBoundary((caught) => console.error(caught));
  if (error) {
    return (
      <Empty title="This page could not be drawn">
        Reload it, as the server may have been upgraded. The error was: {String(error)}
      </Empty>
    );
  }
  const page = PAGES.find(({ name }) => name === address.page);
  if (page && !address.key) return <page.View />;
  if (page?.Detail) return <page.Detail id={address.key} />;
  return (
    <>
      <PageHeader title="Not found" />
      <Empty title="There is no such page">
        Go to the <a href={href("")}>overview</a>, or search.
      </Empty>
    </>
  );
}

function Shell({ who, onSignIn }: { who: Session; onSignIn: () => void }) {
  const address = useAddress();
  const status = useApi<Status>("status").data;
  useLayoutEffect(() => siteStatus.set(status), [status]);
  const main = useRef<HTMLElement>(null);
  const place = href(address.page, address.key);
  useLayoutEffect(() => void scrollTo(0, 0), [place]);
  const scheduler = status?.scheduler;
  const outage = status?.checks.find(({ name, state }) => name === "Prometheus" && state === "failing");
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <TopBar who={who} status={status} onSignIn={onSignIn} />
      {scheduler?.simulated && (
        <p class="simulated">This is the demo: every node, job and price is simulated.</p>
      )}
      <main ref={main} tabIndex={-1}>
        {scheduler?.found && !scheduler.current && scheduler.error && (
          <Notice tone="warning">
            {schedulerName(scheduler.kind)} cannot be read, so jobs and node states may be old. It last
            answered: <Moment time={scheduler.last_success} ago />. <a href={href("status")}>Status</a> says
            what to do.
          </Notice>
        )}
        {outage && (
          <Notice tone="warning">
            Prometheus cannot be read, so the newest readings are unknown. It last answered:{" "}
            <Moment time={outage.last_success} ago />. <a href={href("status")}>Status</a> says what to do.
          </Notice>
        )}
        <View key={place} address={address} />
      </main>
      <Tooltip />
    </>
  );
}

export function App() {
  const first = useApi<Session>("session", {}, () => true);
  useEffect(() => first.data && session.set(first.data), [first.data]);
  const who = useStore(session);
  const [signingIn, setSigningIn] = useState(false);
  if (!who) {
    return (
      <main>
        <Loaded answer={first}>{() => <div class="loading" aria-busy="true" />}</Loaded>
      </main>
    );
  }
  if (!who.role || signingIn) return <Login passwords={who.login} onDone={() => setSigningIn(false)} />;
  // With another key, nothing that was fetched for one person is kept for the next.
  return <Shell key={`${who.role} ${who.user}`} who={who} onSignIn={() => setSigningIn(true)} />;
}
