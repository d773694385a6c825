FROM --platform=$BUILDPLATFORM node:26-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.js

# The program is bundled, so the image needs no node_modules, and has no shell.
FROM gcr.io/distroless/nodejs26-debian13:nonroot
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/dist /app/dist
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/nodejs/bin/node", "/app/dist/keelson.js"]
CMD ["run"]
