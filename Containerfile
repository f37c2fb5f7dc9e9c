# An image that holds nothing but the static program, at /usr/local/bin/rdmasim. Run it as it is, or
# copy the program into an image of your own; docs/ci.md has the recipes.
FROM debian:12 AS build
WORKDIR /src
# The packages have a layer of their own, so that a change of the source does not fetch them again.
COPY scripts/setup scripts/
RUN scripts/setup --static
COPY . .
RUN scripts/build-static /build

FROM scratch
COPY --from=build /build/rdmasim /usr/local/bin/rdmasim
ENV PATH=/usr/local/bin
CMD ["rdmasim", "--help"]
