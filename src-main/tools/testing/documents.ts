import { crc32, deflateSync } from 'node:zlib';
import { strToU8, zipSync } from 'fflate';

const OFFICE = 'http://schemas.openxmlformats.org';
const RELATION = `${OFFICE}/officeDocument/2006/relationships`;

export function zip(parts: Record<string, string | Uint8Array>): Buffer {
  const entries = Object.entries(parts).map(([path, part]) => [path, typeof part === 'string' ? strToU8(part) : part]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level: 1 }));
}

function relations(type: string, targets: string[]): string {
  const each = targets.map((target, at) => `<Relationship Id="r${at}" Type="${RELATION}/${type}" Target="${target}"/>`);
  return `<Relationships xmlns="${OFFICE}/package/2006/relationships">${each.join('')}</Relationships>`;
}

/** One paragraph with a comment, and a footer that is a table. */
export function annotatedDocx(text: string, comment: string, footer: string): Buffer {
  const main = `xmlns:w="${OFFICE}/wordprocessingml/2006/main" xmlns:r="${RELATION}"`;
  const run = (words: string) => `<w:r><w:t>${words}</w:t></w:r>`;
  const section = '<w:sectPr><w:footerReference w:type="default" r:id="r0"/></w:sectPr>';
  return zip({
    'word/document.xml': `<w:document ${main}><w:body><w:p>${run(text)}<w:r><w:commentReference w:id="0"/></w:r></w:p>${section}</w:body></w:document>`,
    'word/_rels/document.xml.rels': relations('footer', ['footer1.xml']),
    'word/comments.xml': `<w:comments ${main}><w:comment w:id="0"><w:p>${run(comment)}</w:p></w:comment></w:comments>`,
    'word/footer1.xml': `<w:ftr ${main}><w:tbl><w:tr><w:tc><w:p>${run(footer)}</w:p></w:tc></w:tr></w:tbl></w:ftr>`,
  });
}

export function docx(...paragraphs: string[]): Buffer {
  return docxOfXml(paragraphs.map((text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`).join(''));
}

export function docxOfXml(body: string): Buffer {
  return zip({
    '_rels/.rels': relations('officeDocument', ['word/document.xml']),
    'word/document.xml': `<w:document xmlns:w="${OFFICE}/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`,
  });
}

/** Null leaves a cell out, as a spreadsheet does with an empty one. */
export function xlsx(sheets: Record<string, (string | number | null)[][]>): Buffer {
  const main = `xmlns="${OFFICE}/spreadsheetml/2006/main" xmlns:r="${RELATION}"`;
  const cell = (value: string | number | null, at: string) => {
    if (value === null) return '';
    if (String(value).startsWith('=')) return `<c r="${at}"><f>${String(value).slice(1)}</f></c>`;
    return typeof value === 'number'
      ? `<c r="${at}"><v>${value}</v></c>`
      : `<c r="${at}" t="inlineStr"><is><t>${value}</t></is></c>`;
  };
  const files = Object.values(sheets).map((rows, index) => {
    const data = rows.map(
      (row, y) => `<row r="${y + 1}">${row.map((value, x) => cell(value, `${'ABCDEF'[x]}${y + 1}`)).join('')}</row>`,
    );
    return [
      `xl/worksheets/sheet${index + 1}.xml`,
      `<worksheet ${main}><sheetData>${data.join('')}</sheetData></worksheet>`,
    ];
  });
  const names = Object.keys(sheets).map((name, at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="r${at}"/>`);
  return zip({
    '_rels/.rels': relations('officeDocument', ['xl/workbook.xml']),
    'xl/workbook.xml': `<workbook ${main}><sheets>${names.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations(
      'worksheet',
      files.map(([path]) => path.slice('xl/'.length)),
    ),
    ...Object.fromEntries(files),
  });
}

export function pptx(...slides: string[]): Buffer {
  const main = `xmlns:p="${OFFICE}/presentationml/2006/main" xmlns:a="${OFFICE}/drawingml/2006/main" xmlns:r="${RELATION}"`;
  const files = slides.map((text, index) => [
    `ppt/slides/slide${index + 1}.xml`,
    `<p:sld ${main}><p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>`,
  ]);
  const ids = slides.map((_text, at) => `<p:sldId id="${256 + at}" r:id="r${at}"/>`);
  return zip({
    '_rels/.rels': relations('officeDocument', ['ppt/presentation.xml']),
    'ppt/presentation.xml': `<p:presentation ${main}><p:sldIdLst>${ids.join('')}</p:sldIdLst></p:presentation>`,
    'ppt/_rels/presentation.xml.rels': relations(
      'slide',
      files.map(([path]) => path.slice('ppt/'.length)),
    ),
    ...Object.fromEntries(files),
  });
}

const HELVETICA = '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>';
/** Its text is UTF-16, and can be read only with one of Adobe's character maps. */
const JAPANESE =
  '<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/UniJIS-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/HeiseiMin-W3/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>/FontDescriptor<</Type/FontDescriptor/FontName/HeiseiMin-W3/Flags 6>>>>]>>';

/** One page for each text. */
export function pdf(pages: string[], { trailer = '' } = {}): Buffer {
  const objects = pages.flatMap((text, at) => {
    const isAscii = /^\p{ASCII}*$/u.test(text);
    const shown = isAscii ? `(${text})` : `<${Buffer.from(text, 'utf16le').swap16().toString('hex')}>`;
    const content = `BT /F 12 Tf 20 100 Td ${shown} Tj ET`;
    return [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents ${4 + at * 2} 0 R/Resources<</Font<</F${isAscii ? HELVETICA : JAPANESE}>>>>>>`,
      `<</Length ${content.length}>>stream\n${content}\nendstream`,
    ];
  });
  const kids = pages.map((_text, at) => `${3 + at * 2} 0 R`).join(' ');
  const all = [`<</Type/Catalog/Pages 2 0 R>>`, `<</Type/Pages/Kids[${kids}]/Count ${pages.length}>>`, ...objects];
  const body = all.map((object, at) => `${at + 1} 0 obj${object} endobj`).join('\n');
  return Buffer.from(`%PDF-1.4\n${body}\ntrailer<</Root 1 0 R${trailer}>>`);
}

/** A square of one colour, so that each colour gives other bytes. */
export function png(red = 0, green = 0, blue = 0): Buffer {
  const side = 16;
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const row = [0, ...Array.from({ length: side }, () => [red, green, blue]).flat()];
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([word(side), word(side), Buffer.from([8, 2, 0, 0, 0])])),
    chunk('IDAT', deflateSync(Buffer.from(Array.from({ length: side }, () => row).flat()))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}
