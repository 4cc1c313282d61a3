appId: app.muster.desktop
artifactName: ${name}-${version}-${os}-${arch}.${ext}
directories:
  output: release
publish: null

# Every native module comes prebuilt, for Node-API.
npmRebuild: false
electronLanguages: [en, en-US]

files:
  - package.json
  - agents/*.md
  - bin/muster.js
  - scripts/{form,held-files,process}.js
  - scripts/{launch,set-up}/*.js
  - from: out
    to: out
  - '!**/node_modules/**/*.{map,d.ts,d.mts,d.cts,pdb}'
  - '!**/node_modules/{typescript,@typescript,@types}{,/**}'
  - '!**/node_modules/node-pty/{src,scripts,third_party,node_modules/node-addon-api}{,/**}'
  - '!**/node_modules/node-pty/prebuilds/!(${platform}-${arch}){,/**}'
  # The source of llama.cpp, which the app never compiles, and its builds for CUDA and for other systems.
  - '!**/node_modules/node-llama-cpp/llama/gitRelease.bundle'
  - '!**/node_modules/@node-llama-cpp/!(${os}-${arch}|${os}-${arch}-vulkan|${os}-${arch}-metal)/**'
  # officeparser's builds for browsers, and what it needs only for OCR and PDFs. unpdf takes its character maps and fonts
  # from pdfjs-dist.
  - '!**/node_modules/officeparser/dist/officeparser.browser.*'
  - '!**/node_modules/{tesseract.js,tesseract.js-core,@napi-rs/canvas,@napi-rs/canvas-*}{,/**}'
  - '!**/node_modules/pdfjs-dist/{build,legacy,web,types,image_decoders,wasm}{,/**}'

asar:
  smartUnpack: false
asarUnpack:
  - '**/*.node'
  - '**/node_modules/node-pty/**'
  - '**/node_modules/@vscode/ripgrep-*/bin/**'
  - '**/node_modules/@node-llama-cpp/*/bins/**'

electronFuses:
  # The command line's launcher, the terminals' process and the built-in model's run on Electron's Node, and both
  # node-llama-cpp and node-pty fork helpers on it.
  runAsNode: true
  enableCookieEncryption: true
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  loadBrowserProcessSpecificV8Snapshot: false
  grantFileProtocolExtraPrivileges: false
  # Changing a fuse breaks Electron's signature, and Apple silicon starts nothing that has a broken one.
  resetAdHocDarwinSignature: true

linux:
  # scripts/package/linux.js makes the .deb and the .tar.gz from the unpacked app.
  target: [dir]
  # `muster` is the command line.
  executableName: muster-app
  extraResources:
    - from: build/launchers/muster
      to: bin/muster

mac:
  target: [dmg]
  icon: build/icon-mac.png
  category: public.app-category.developer-tools
  entitlements: build/entitlements.plist
  entitlementsInherit: build/entitlements.plist
  extendInfo:
    # The Dock's icon takes a dropped folder only if this is declared. The rank keeps Finder as the opener of folders.
    CFBundleDocumentTypes:
      - CFBundleTypeName: Folder
        CFBundleTypeRole: Editor
        LSHandlerRank: None
        LSItemContentTypes: [public.folder]
    NSLocalNetworkUsageDescription: Muster connects to the model servers and tools that you set up on your network.
  extraResources:
    - from: build/launchers/muster
      to: bin/muster

win:
  target: [nsis]
  icon: build/icons/512x512.png
  extraResources:
    - from: build/launchers/muster.cmd
      to: bin/muster.cmd
    # Git Bash does not find a batch file by its bare name.
    - from: build/launchers/muster
      to: bin/muster
