# The image of the Helm chart: the release's tarball, for the architecture of the machine that made it.
#
#   scripts/package && docker build --tag REGISTRY/fleetlens:VERSION .

FROM debian:12-slim AS release
# scripts/package leaves exactly one, and ADD unpacks it.
ADD build/package/fleetlens-*.tar.gz /unpacked/
RUN mv -T /unpacked/fleetlens-* /opt/fleetlens

# A whole glibc, since the agent loads the node's NVML and runs its neuron-monitor.
FROM debian:12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 8470 fleetlens \
    && useradd --uid 8470 --gid 8470 --home-dir /var/lib/fleetlens --shell /usr/sbin/nologin fleetlens \
    && install -d -o fleetlens -g fleetlens -m 0750 /var/lib/fleetlens
COPY --from=release /opt/fleetlens /opt/fleetlens
# Running it stops the build if the tarball is of another architecture.
RUN ln -s /opt/fleetlens/bin/fleetlens /usr/bin/fleetlens && fleetlens --version

# By number, which Kubernetes needs to see that it is not root. The chart runs the agent as root.
USER 8470:8470
ENV FLEETLENS_DATA=/var/lib/fleetlens
EXPOSE 8470 9470
ENTRYPOINT ["/usr/bin/fleetlens"]
CMD ["server", "--listen", ":8470", "--require-token"]
