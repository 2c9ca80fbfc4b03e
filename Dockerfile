# qbench with real Quartz, to measure from beside a database. It holds no database server. See docs/install.md.
FROM golang:1.27-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /qbench ./cmd/qbench

FROM debian:bookworm-slim
# A JDK, since qbench compiles its Java node against whichever Quartz it is given.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      ca-certificates default-jdk-headless libfaketime \
      libquartz2-java libpostgresql-jdbc-java libmariadb-java libhikaricp-java libc3p0-java \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 10001 -g 10001 /results
COPY --from=build /qbench /usr/local/bin/qbench
# The compiled node goes here, so that any user id will do, with or without a home.
ENV XDG_CACHE_HOME=/tmp/cache
USER 10001:10001
WORKDIR /results
ENTRYPOINT ["qbench"]
CMD ["--help"]
